// The whole profile as JSON, for scripts. docs/reports.md has the schema.
#pragma once

#include "profile/profile.hpp"

#include <iosfwd>

namespace opscope::reports {

void write_json(const profile::Profile& profile, std::ostream& out);

} // namespace opscope::reports
