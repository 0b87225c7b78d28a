// Folds chosen functions into their callers, and keeps their callees.
#pragma once

#include "profile/profile.hpp"

#include <string_view>

namespace opscope::profile {

/// The name of two things. One is the op of the site that holds what was folded into a call. The
/// other is the function that stands for collapsed code which no other function called.
inline constexpr std::string_view collapsed_name = "[collapsed]";

/// `chosen` has an element for each function. The total stays the same, and so do the calls and the
/// inclusive cost of the other functions. Throws `std::runtime_error` if there is no call tree.
Profile collapse(const Profile& profile, const std::vector<bool>& chosen);

inline bool stands_for_collapsed(const Function& function) {
    return function.name == collapsed_name;
}

/// How often the site ran. The ops that were folded into a call are not executions of it.
inline std::uint64_t hits_of(const Profile& profile, const Site& site) {
    return profile.ops[site.op] == collapsed_name ? 0 : site.self[Metric::ops];
}

} // namespace opscope::profile
