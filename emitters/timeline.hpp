// Which function ran when, in a fixed number of slots that widen as the run grows.
#pragma once

#include "emitters/record_arena.hpp"

namespace opscope::totals {

class Timeline {
public:
    explicit Timeline(RecordArena& arena) : arena_(arena) {}

    /// Whether `fill` would do anything.
    bool due(Nanoseconds elapsed) const { return elapsed > filled_until_; }

    /// `function` has been running since the last call, until `elapsed` into the run.
    void fill(Nanoseconds elapsed, std::uint32_t function);

private:
    void coarsen();

    RecordArena& arena_;
    TimelineRecord* record_ = nullptr;
    Nanoseconds filled_until_ = 0;
};

} // namespace opscope::totals
