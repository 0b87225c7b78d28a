// The whole profile as JSON, for scripts. docs/reports.md has the schema.
#pragma once

#include "profile/profile.hpp"

#include <iosfwd>

namespace opscope::reports {

/// UTF-8 text as a JSON string. ASCII only, so that no name can reach a terminal as a control
/// character.
std::string json_text(std::string_view text);

/// As `json_text`, from raw bytes.
std::string json_string(std::string_view bytes);

void write_json(const profile::Profile& profile, std::ostream& out);

} // namespace opscope::reports
