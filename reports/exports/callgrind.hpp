// Exports a profile in the Callgrind format, for KCachegrind and callgrind_annotate.
#pragma once

#include "profile/profile.hpp"

#include <iosfwd>

namespace opscope::reports {

/// The events are the selectable metrics that the profile measured.
void write_callgrind(const profile::Profile& profile, std::ostream& out);

} // namespace opscope::reports
