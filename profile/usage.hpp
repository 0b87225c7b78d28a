// Sums what a profile's processes noted of themselves: elapsed time, memory and discarded stacks.
#pragma once

#include "profile/profile.hpp"

namespace opscope::profile {

/// The time during which any of its processes was alive, so runs that followed one another add up.
/// Nothing if that is not known.
std::optional<std::uint64_t> elapsed_ns(const Profile& profile);

struct PeakMemory {
    std::uint64_t bytes = 0; ///< Of the largest process; 0 if none is known.
    bool is_of_all = false;  ///< Otherwise one that is not known may have been larger.
};
PeakMemory peak_memory(const Profile& profile);

/// How many stacks changed while they were read. Nothing unless a run was sampled from outside.
std::optional<std::uint64_t> discarded_stacks(const Profile& profile);

} // namespace opscope::profile
