// Keeps the file of a `parrot -R profiling` apart from those of the other interpreters around it,
// which see the same PARROT_PROFILING_FILENAME.
#pragma once

#include <string>

namespace opscope {

/// `command`, with a remark if it does not show by itself that it chose the profiling runcore.
std::string marked_as_profiling(std::string command);

/// Whether the `CLI` line of this file is that of a Parrot on its profiling runcore.
bool is_from_parrots_profiler(const std::string& path);

/// Frees `path` by renaming its file to `path.PID`, if a recorder is still writing it, or if it is
/// another interpreter's part of the present `opscope run`.
void move_others_profile_aside(const std::string& path);

} // namespace opscope
