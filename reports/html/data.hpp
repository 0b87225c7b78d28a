// The figures, marks and warnings that the page shows. The page works out none that the terminal
// has.
#pragma once

#include "reports/json_writer.hpp"
#include "reports/lines.hpp"

namespace opscope::reports {

// Both write the fields of an object. The profiles have been through `natives_as_functions`.

/// For page/model.js. Of a base profile it writes only what the flame graph and a function compare.
void write_profile_data(JsonWriter& json, const Profile& profile, bool is_base);

/// For page/view_difference.js: the tables of `diff`, for each metric that both have.
void write_difference_data(JsonWriter& json, const Profile& before, const Profile& after);

} // namespace opscope::reports
