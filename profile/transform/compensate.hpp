// Takes the profiler's own time out of a run.
#pragma once

#include "profile/profile.hpp"

#include <span>

namespace opscope::profile {

/// Takes from each site its entry in `overheads`, and makes the functions, the tree, the calls,
/// the threads and the total follow. Timelines and frames stay as the clock saw them.
void compensate(Profile& run, std::span<const std::uint64_t> overheads);

} // namespace opscope::profile
