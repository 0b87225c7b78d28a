// What got slower and what got faster between two profiles.
#pragma once

#include "reports/terminal/terminal.hpp"
#include "reports/trust.hpp"

namespace opscope::reports {

/// Ops if both profiles have them, and their times are lacking or compare only roughly. Else time.
Metric common_metric(const profile::Profile& before, const profile::Profile& after);

/// Why the two profiles' times compare only roughly, or not at all; empty if they were taken alike.
std::string time_caveat(const profile::Profile& before, const profile::Profile& after);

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
