// A profile as it is read counts natives as a part of their callers: see `Node`. These change that.
#pragma once

#include "profile/profile.hpp"

namespace opscope::profile {

/// The file of every native, once it is a function.
inline constexpr std::string_view native_file = "[native]";

/// Makes each native a function, with its own calls, nodes and costs. They come after the other
/// functions, in the order of `natives`. Sites keep their costs, so a line includes its natives.
Profile natives_as_functions(Profile profile);

/// For two profiles that are to be compared: if only one names its natives, it forgets them.
void keep_shared_natives(Profile& one, Profile& other);

/// Forgets the natives that are `chosen`, so that what they called back is called by their callers.
void drop_natives(Profile& profile, const std::vector<bool>& chosen);
/// The same for all of them, which then count as not measured.
void drop_natives(Profile& profile);

} // namespace opscope::profile
