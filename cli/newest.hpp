// Finds the files of a run: the newest, or the one that a file belongs to.
#pragma once

#include <string>
#include <vector>

namespace opscope::cli {

/// The newest profile in the current folder and the other files of its run, the parent's first.
/// Throws `std::runtime_error` if there is none.
std::vector<std::string> newest_run();

/// `path`, and the files that the children of its run left beside it.
std::vector<std::string> with_children(const std::string& path);

/// Whether `path` is named as a child of `parent`, but is known to be of another run.
bool is_left_by_another_run(const std::string& path, const std::string& parent);

} // namespace opscope::cli
