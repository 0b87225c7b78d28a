// Puts the threads and processes of a run on one clock.
#pragma once

#include "profile/profile.hpp"

namespace opscope::profile {

/// For each thread, the nanoseconds from the start of its run to its own; nothing if that is not
/// known. Each of several merged runs starts at 0.
std::vector<std::optional<std::uint64_t>> thread_starts(const Profile& profile);

} // namespace opscope::profile
