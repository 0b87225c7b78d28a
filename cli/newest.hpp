// Finds the profile that a user means by naming none.
#pragma once

#include <string>
#include <vector>

namespace opscope::cli {

/// The newest profile in the current folder and the other files of its run, the parent's first.
/// Throws `std::runtime_error` if there is none.
std::vector<std::string> newest_run();

} // namespace opscope::cli
