// Estimates how much of a run's recorded time is the profiler's own.
#pragma once

#include "profile/profile.hpp"

namespace opscope::profile {

/// For one `timed` run, how much of each site's time is overhead: never more than it has.
/// `clock_ns` is what one read of the run's clock cost.
std::vector<std::uint64_t> overhead_of_sites(const Profile& run, double clock_ns);

/// The same for the whole of one `calls` run.
std::uint64_t overhead_of_calls(const Profile& run, double clock_ns);

} // namespace opscope::profile
