// Which VM a profile's runs were of, and how they saw its ops: by the wrapper, by a hook, or from
// another process.
#pragma once

#include "lineinfo/languages.hpp"
#include "profile/profile.hpp"

#include <optional>
#include <string_view>

namespace opscope::profile {

/// Null if the run does not name its language, or that has no row.
const Language* noted_language(const Profile& run);

/// From the notes of a single run. Nothing if they do not tell, or if it saw no op.
std::optional<RunMethod> noted_method(const Profile& run);

/// One name for the whole profile: `hook` if any run used one, since its cost then limits what the
/// times can tell. Empty if no run has a method.
std::string_view method_of(const Profile& profile);

/// Whether the VM of these runs specialises ops, where no hook stops it.
bool specialises(const RunMethod& runs);

/// Whether a hook was called as these runs went on.
bool ran_under_hook(const RunMethod& runs);

} // namespace opscope::profile
