// What `opscope run` says once the program has ended.
#pragma once

#include "runcore/session/settings.hpp"

#include <vector>

namespace opscope::cli {

/// Sums up the profiles in `recorded` on stderr, and says that they are kept in `kept`.
void print_summary(const std::vector<std::string>& recorded, const std::vector<std::string>& kept,
                   Format format);

} // namespace opscope::cli
