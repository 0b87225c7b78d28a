// What `opscope convert` offers to other commands.
#pragma once

#include <string>
#include <vector>

namespace opscope::cli {

/// Writes the HTML report of the profiles in `paths`. Their warnings go only into the page.
void write_html_report(const std::vector<std::string>& paths, const std::string& output);

} // namespace opscope::cli
