// The profile of what a process did between two moments.
#pragma once

#include "profile/window/snapshot.hpp"

namespace opscope::profile {

/// `before` is empty for a process that had recorded nothing yet. The times are since the epoch.
/// Threads that did nothing are left out. Throws `BadInput`.
Snapshot window(const Snapshot& before, const Snapshot& after, std::uint64_t start_ns,
                std::uint64_t end_ns);

} // namespace opscope::profile
