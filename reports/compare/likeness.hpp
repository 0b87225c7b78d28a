// Says whether two profiles' times can be compared.
#pragma once

#include "profile/profile.hpp"

#include <string>

namespace opscope::reports {

/// Ops if both profiles have them, and their times are lacking or compare only roughly. Else time.
Metric common_metric(const profile::Profile& before, const profile::Profile& after);

/// Why the two profiles' times are not of one kind; empty if they are.
std::string time_mismatch(const profile::Profile& before, const profile::Profile& after);

/// Why the two profiles' times compare only roughly, or not at all; empty if they were taken alike.
std::string time_caveat(const profile::Profile& before, const profile::Profile& after);

/// What to know of a comparison by `metric`; often nothing.
std::string comparison_advice(const profile::Profile& before, const profile::Profile& after,
                              Metric metric);

} // namespace opscope::reports
