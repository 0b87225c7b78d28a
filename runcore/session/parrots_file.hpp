// Keeps the file of a `parrot -R profiling` apart from those of the other interpreters around it,
// which see the same PARROT_PROFILING_FILENAME.
#pragma once

#include "runcore/session/settings.hpp"

#include <optional>
#include <string>

namespace opscope {

/// `command`, with a remark if it does not show by itself that it chose the profiling runcore.
std::string marked_as_profiling(std::string command);

/// Call it before taking the output at `path`. A `parrot -R profiling` moves another interpreter's
/// profile out of its way. The others leave that Parrot's file alone, and are given the reason, as
/// words to follow the file's name.
std::optional<std::string> settle_with_parrots_profiler(OutputOwner owner, const std::string& path);

} // namespace opscope
