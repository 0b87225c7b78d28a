// One thread's totals records as plain values, which can be changed and stored again.
#pragma once

#include "profile/read/container/stored_records.hpp"

#include <optional>
#include <string>
#include <vector>

namespace opscope::profile {

/// A record's number is its position among those of its kind, plus 1.
struct Records {
    struct Call {
        totals::CallRecord record;
        totals::CallTail tail;
    };

    struct Node {
        totals::NodeRecord record;
        totals::Origin via;
    };

    /// Adds the records of the thread's next chunk. Throws `BadInput`.
    void read(const StoredChunk& chunk);
    /// All the records, as the data of one chunk.
    [[nodiscard]] std::string bytes() const;
    /// Empty if there is no such text.
    [[nodiscard]] std::string_view text(std::uint32_t number) const;

    std::vector<totals::FunctionRecord> functions;
    std::vector<totals::SiteRecord> sites;
    std::vector<Call> calls;
    std::vector<Node> nodes;
    std::vector<totals::PairRecord> pairs;
    std::vector<StoredStep> steps;
    std::vector<totals::NativeRecord> natives;
    std::vector<totals::PlacePartsRecord> place_parts;
    std::vector<totals::CallPartsRecord> call_parts;
    std::optional<totals::TimelineRecord> timeline;
    totals::PaceRecord pace{};
    totals::LongOpRecord long_op{};
    totals::LongOpPartsRecord long_op_parts{};

private:
    void read_record(totals::Kind kind, std::string_view record);

    /// Whole records of texts and annotation sets. They hold no figure, so they stay as they are.
    std::string texts_;
    std::vector<std::size_t> text_offsets_; ///< Where each text's record begins in `texts_`.
    StepCounts step_counts_;
};

} // namespace opscope::profile
