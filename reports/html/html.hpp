// Writes the report that opens in a browser: one file, with its code and data inside.
#pragma once

#include "profile/profile.hpp"

#include <iosfwd>

namespace opscope::reports {

/// With a `base`, the page also shows what changed since that profile.
void write_html(const profile::Profile& profile, const profile::Profile* base, std::ostream& out);

} // namespace opscope::reports
