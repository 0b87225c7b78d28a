// Moves a profile from the code that ran to the high-level source that it was compiled from.
#pragma once

#include "profile/profile.hpp"

namespace opscope::reports {

/// Puts each site that has a `line` annotation at that line, in the file of its `file` annotation
/// if it has one. Calls and functions follow their sites. Throws `std::runtime_error` if no site
/// has one.
profile::Profile at_high_level(profile::Profile profile);

} // namespace opscope::reports
