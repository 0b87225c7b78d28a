// What a reader must know of how a profile's ops were seen.
#pragma once

#include "profile/profile.hpp"

namespace opscope::reports {

/// Why the hook took over, and what it did to the program. None if only the wrapper was used.
std::vector<std::string> method_caveats(const profile::Profile& profile);

} // namespace opscope::reports
