// What got slower and what got faster between two profiles.
#pragma once

#include "reports/terminal/terminal.hpp"
#include "reports/trust.hpp"

namespace opscope::reports {

/// Time if both profiles have times worth comparing or one has no op counts, and otherwise ops.
Metric common_metric(const profile::Profile& before, const profile::Profile& after);

/// Why the two profiles' figures are not of one kind; empty if they are.
std::string mismatch(const profile::Profile& before, const profile::Profile& after, Metric metric);

/// Throws `std::runtime_error` if either profile did not measure `metric`. A `limit` of 0 shows
/// every row.
std::string diff(const profile::Profile& before, const profile::Profile& after, Metric metric,
                 std::size_t limit, const Terminal& terminal);

struct Verdict {
    bool passed = false;
    std::string reason;
};

/// Whether the total grew by no more than `allowed_percent`. Profiles that cannot show it fail.
Verdict gate(const profile::Profile& before, const profile::Profile& after, Metric metric,
             double allowed_percent);

} // namespace opscope::reports
