// Turns one thread's totals records into rows of a profile.
#pragma once

#include "emitters/totals_records.hpp"
#include "profile/builder.hpp"
#include "profile/read/container/chunk_reader.hpp"
#include "profile/read/container/neighbours.hpp"
#include "profile/read/container/tree_reader.hpp"
#include "profile/transform/overhead.hpp"

namespace opscope::profile {

/// The records of a killed or running process may disagree by the ops that ran between two
/// stores, or while we read. The sites then rule, and the other figures are made to fit them.
class TotalsReader {
public:
    /// The threads of a run add to the same `stubs`, if it is wanted.
    explicit TotalsReader(Builder& builder, StubWork* stubs = nullptr)
        : builder_(builder), stubs_(stubs) {}

    void read(const StoredChunk& chunk);
    /// Adds the thread, and what could not be known before its total was.
    void finish(std::uint32_t number);

    [[nodiscard]] bool has_steps() const { return has_steps_; }

private:
    struct Tally {
        Index function;
        Cost self;
        Cost inclusive;
        Cost unplaced{}; ///< The part of `self` that belongs to none of its sites.
    };

    struct UsualPair {
        std::uint32_t text; ///< Of the first op. It may be defined after the site.
        std::uint32_t site;
        std::uint64_t count;
    };

    void read_record(std::string_view record);
    void read_text(std::string_view record);
    void read_annotations(std::string_view record);
    void read_function(std::string_view record);
    void read_site(std::string_view record);
    void read_call(std::string_view record);
    void read_node(std::string_view record);
    void read_pair(std::string_view record);
    void read_timeline(std::string_view record);
    void read_step(std::string_view record);
    void read_pace(std::string_view record);
    void read_native(std::string_view record);
    void read_call_parts(std::string_view record);
    void charge_parts(const totals::PlacePartsRecord& stored);
    void count_dispatches(std::uint32_t site, std::uint64_t count);
    void read_form(const totals::StepRecord& step, std::uint64_t count);
    void add_pair(const Pair& pair);
    void charge_site(std::uint32_t number, const Cost& cost);
    void charge(Tally& tally, const Cost& cost);
    void finish_long_op();
    void finish_calls();
    void finish_pairs();

    template <class Record>
    Record fields_of(std::string_view record) const;
    template <class Rows>
    auto& numbered(Rows& rows, std::uint32_t number) const;
    template <class Tail>
    Tail tail_of(std::string_view record, std::size_t fixed_size) const;
    std::uint32_t checked_node(std::uint32_t number) const;
    TreeReader::Native native_at(totals::Origin origin);
    Index function_or_none(std::uint32_t number);
    Site& site_numbered(std::uint32_t number);

    Builder& builder_;
    StubWork* stubs_;
    std::uint64_t offset_ = 0;
    bool has_steps_ = false;
    Thread thread_;
    std::vector<std::string> texts_;
    std::vector<Index> annotations_;
    std::vector<Tally> functions_;
    std::vector<std::pair<Index, std::uint32_t>>
        sites_; ///< Each one's row, and its function's number.
    totals::LongOpRecord long_op_{};
    totals::LongOpPartsRecord long_op_parts_{};
    totals::StepCountsRecord step_counts_{};
    std::size_t steps_counted_ = step_counts_.counts.size(); ///< How many of those have been used.
    std::vector<Call> calls_;                                ///< `callee` indexes `functions_`.
    TreeReader tree_;
    std::vector<UsualPair> usual_pairs_;
    Neighbours neighbours_;
};

} // namespace opscope::profile
