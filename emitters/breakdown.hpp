// The records that break a thread's time down further: into natives, and into waits and
// collections.
#pragma once

#include "emitters/record_arena.hpp"
#include "lineinfo/hash.hpp"
#include "lineinfo/site.hpp"

#include <tsl/robin_map.h>

namespace opscope::totals {

/// Each function finds its record, or adds it. `node` and `function` are numbers of records.
class Breakdown {
public:
    explicit Breakdown(RecordArena& arena) : arena_(arena) {}

    /// `site` is in a native.
    NativeRecord& native(const Site& site, std::uint32_t node);

    Parts& parts_at(const Site& site, std::uint32_t node, std::uint32_t function);
    Parts& parts_of(const CallRecord& call);

private:
    template <class Record>
    using Index = tsl::robin_map<Words<2>, Record*, WordsHash, WordsEqual>;

    RecordArena& arena_;
    Index<NativeRecord> natives_;
    Index<PlacePartsRecord> places_;
    Index<CallPartsRecord> calls_;
};

} // namespace opscope::totals
