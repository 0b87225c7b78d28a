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

} // namespace opscope::cli
