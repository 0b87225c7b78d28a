// Estimates how much of a run's recorded time is the profiler's own.
#pragma once

#include "profile/profile.hpp"

namespace opscope::profile {

/// For one `timed` run, how much of each site's time is overhead: never more than it has.
/// `clock_ns` is what one read of the run's clock cost.
std::vector<std::uint64_t> overhead_of_sites(const Profile& run, double clock_ns);

/// What a run under a wrapped dispatch table tells of its stubs.
struct StubWork {
    std::vector<std::uint64_t> dispatches; ///< By site. It may be shorter than the table of sites.
    double pace_ns = 0;                    ///< See `totals::PaceRecord`.
    double paces = 0;
};

/// For one `mixed` run, how much of each site's time was spent in stubs: always less than it has.
/// It is empty if the run had no stubs, or no samples.
std::vector<std::uint64_t> overhead_of_stubs(const Profile& run, const StubWork& work);

/// How much of the whole of one `calls` run is overhead.
std::uint64_t overhead_of_calls(const Profile& run, double clock_ns);

} // namespace opscope::profile
