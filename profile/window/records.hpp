// One thread's totals records as plain values, which can be changed and stored again.
#pragma once

#include "emitters/totals_records.hpp"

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

    struct Step {
        totals::StepRecord record;
        std::vector<std::uint32_t> sites;
        std::uint64_t count;
    };

    /// Adds those of the thread's next chunk. Throws `BadInput`.
    void read(std::string_view chunk);
    /// As the data of one chunk.
    [[nodiscard]] std::string bytes() const;

    std::string texts; ///< Whole records of texts and annotation sets, which hold no figure.
    std::vector<totals::FunctionRecord> functions;
    std::vector<totals::SiteRecord> sites;
    std::vector<Call> calls;
    std::vector<Node> nodes;
    std::vector<totals::PairRecord> pairs;
    std::vector<Step> steps;
    std::vector<totals::NativeRecord> natives;
    std::vector<totals::PlacePartsRecord> place_parts;
    std::vector<totals::CallPartsRecord> call_parts;
    std::optional<totals::TimelineRecord> timeline;
    totals::PaceRecord pace{};
    totals::LongOpRecord long_op{};
    totals::LongOpPartsRecord long_op_parts{};

    /// Where each text begins in `texts`.
    std::vector<std::size_t> text_offsets;
    /// Empty if there is no such text.
    [[nodiscard]] std::string_view text(std::uint32_t number) const;

private:
    void read_record(std::string_view record);
    void read_step(std::string_view record);

    totals::StepCountsRecord step_counts_{};
    std::size_t steps_counted_ = 0;
};

} // namespace opscope::profile
