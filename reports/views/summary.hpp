// The few lines that `opscope run` prints when the program has ended.
#pragma once

#include "profile/profile.hpp"
#include "reports/terminal/terminal.hpp"

#include <span>

namespace opscope::reports {

/// The top functions and lines, and what to type next. `paths` are the files that `whole` was
/// read from: the program's own first, then its children's.
std::string summary(const profile::Profile& whole, std::span<const std::string> paths,
                    const Terminal& terminal);

} // namespace opscope::reports
