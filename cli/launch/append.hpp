// Joins containers end to end, safely when several runs add to one file at once.
#pragma once

#include <string>
#include <vector>

namespace opscope::cli {

/// Throws unless `path` is a container that we may write, or could be made one.
void check_appendable(const std::string& path);

/// Adds all of `parts` to `path`; or throws, and leaves it as it was.
void append_containers(const std::string& path, const std::vector<std::string>& parts);

} // namespace opscope::cli
