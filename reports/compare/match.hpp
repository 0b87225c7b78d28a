// Pairs the functions and lines of two profiles, even where an edit has moved them.
#pragma once

#include "reports/lines.hpp"

#include <optional>

namespace opscope::reports {

/// A function in each profile; `no_index` on the side where it did not run.
struct FunctionMatch {
    Index before = no_index;
    Index after = no_index;
};

struct LineMatch {
    std::optional<Line> before;
    std::optional<Line> after;
};

/// Every function that ran appears once.
std::vector<FunctionMatch> match_functions(const Profile& before, const Profile& after);

/// Every line of `by_line_and_function` appears once. Within matched functions, lines pair by
/// their text, or else by their distance from a paired line or from the function's first.
std::vector<LineMatch> match_lines(const Profile& before, const Profile& after,
                                   const std::vector<FunctionMatch>& functions);

} // namespace opscope::reports
