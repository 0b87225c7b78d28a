// Shares out each function's lines among its call paths, since a profile keeps the two apart.
#pragma once

#include "reports/lines.hpp"

namespace opscope::reports {

/// For each path of `for_each_stack`, in its order, the lines that hold its self cost. They sum
/// exactly to the path's cost, and over all paths to each line's, unless the tree was truncated.
/// Which path ran which line is an estimate. Cost that no line has goes to the function's first.
/// `[truncated]` has no lines, and no line has `hits`.
std::vector<std::vector<Line>> lines_of_stacks(const Profile& profile);

} // namespace opscope::reports
