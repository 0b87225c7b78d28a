// What a site's forms and retries say of how well the VM specialised it.
#pragma once

#include "profile/profile.hpp"

#include <string_view>

namespace opscope::reports {

/// The site's forms with their shares of its executions, the commonest first:
/// `ADD_INT 70.0%, ADD_FLOAT 29.9%`. Printable, and empty if it has none.
std::string describe_forms(const profile::Site& site);

/// How often the site ran as its plain op.
std::uint64_t plain_executions(const profile::Site& site);

/// `stays plain` or `keeps changing`. Empty for a site that specialised well, that the VM never
/// tried to specialise, or that ran too seldom to tell.
std::string_view specialisation_problem(const profile::Profile& profile, const profile::Site& site);

/// Explains those two phrases.
inline constexpr std::string_view specialisation_legend =
    "An op stays plain if the VM has no faster form for its operands. It keeps changing if their "
    "types vary, so that the VM gives up each form that it chooses.";

} // namespace opscope::reports
