// What the exports share: a profile's call paths, and a distinct label for each function.
#pragma once

#include "reports/lines.hpp"

#include <functional>
#include <span>

namespace opscope::reports {

/// Told a path's functions, outermost first, and the node at its end. The index one past the last
/// function stands for `[truncated]`.
using StackVisitor = std::function<void(std::span<const Index> stack, const profile::Node& node)>;

/// Visits each node of the tree, or, if there is no tree, each function alone. The self costs sum
/// to the profile's total.
void for_each_stack(const Profile& profile, const StackVisitor& visit);

/// A printable label for each function, then one for `[truncated]`. `spell` fits text to a format.
/// Readers tell functions apart by name, so those that share one get their file and line too.
std::vector<std::string> function_labels(const Profile& profile,
                                         std::string (*spell)(std::string text) = nullptr);

} // namespace opscope::reports
