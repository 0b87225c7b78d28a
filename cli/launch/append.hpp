// Joins containers end to end, safely when several runs add to one file at once.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace opscope::cli {

/// What `--append` adds to if no output is named.
inline constexpr const char* default_append_output = "opscope.out";

/// The `mode` and `clock` of the runs in a container. Either is left out if they differ in it, or
/// if there is no such file.
std::map<std::string, std::string> settings_of_runs(const std::string& path);

/// Throws unless `path` is a container that we may write, or could be made one.
void check_appendable(const std::string& path);

/// Adds all of `parts` to `path`; or throws, and leaves it as it was.
void append_containers(const std::string& path, const std::vector<std::string>& parts);

} // namespace opscope::cli
