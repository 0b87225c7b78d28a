// Moves a profile from the code that ran to the high-level source that it was compiled from.
#pragma once

#include "profile/profile.hpp"

namespace opscope::reports {

/// Puts each site that has a `line` annotation at that line, in the file of its `file` annotation
/// if it has one. Calls follow their sites, and a function goes to the first line of its own, as do
/// the ops that come before its first annotation. Throws `std::runtime_error` if no site has one.
profile::Profile at_high_level(profile::Profile profile);

} // namespace opscope::reports
