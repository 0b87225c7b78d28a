// Turns one thread's totals records into rows of a profile.
#pragma once

#include "profile/read/container/pair_reader.hpp"
#include "profile/read/container/step_reader.hpp"
#include "profile/read/container/tree_reader.hpp"

namespace opscope::profile {

/// The records of a killed or running process may disagree by the ops that ran between two
/// stores, or while we read. The sites then rule, and the other figures are made to fit them.
class TotalsReader {
public:
    /// The threads of a run add to the same `stubs`, if it is wanted.
    explicit TotalsReader(Builder& builder, StubWork* stubs = nullptr)
        : builder_(builder), defined_(builder), pairs_(builder, defined_),
          steps_(builder.profile(), defined_, stubs) {}
    TotalsReader(const TotalsReader&) = delete;
    TotalsReader& operator=(const TotalsReader&) = delete;

    void read(const StoredChunk& chunk);
    /// Adds the thread, and what could not be known before its total was.
    void finish(std::uint32_t number);

    [[nodiscard]] bool has_steps() const { return steps_.has_steps(); }

private:
    void read_record(totals::Kind kind, std::string_view record);
    void read_call(std::string_view record);
    void read_node(std::string_view record);
    void add_native(const totals::NativeRecord& stored);
    void add_parts(const totals::PlacePartsRecord& stored);
    void add_parts(const totals::CallPartsRecord& stored);
    void set_timeline(const totals::TimelineRecord& stored);
    void finish_long_op();
    void finish_calls();

    [[nodiscard]] std::uint32_t checked_node(std::uint32_t number) const {
        return checked_number(number, tree_.size());
    }
    TreeReader::Native native_at(totals::Origin origin);

    Builder& builder_;
    Definitions defined_;
    PairReader pairs_;
    StepCounts step_counts_;
    StepReader steps_;
    TreeReader tree_;
    Thread thread_;
    std::vector<Call> calls_; ///< `callee` indexes `Definitions::tallies`.
    totals::LongOpRecord long_op_{};
    totals::LongOpPartsRecord long_op_parts_{};
    std::uint64_t end_offset_ = 0; ///< Of the last chunk, in the file.
};

} // namespace opscope::profile
