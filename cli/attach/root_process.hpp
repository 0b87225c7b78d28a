// Takes the id of the process that the user names, and waits for that process to start up.
#pragma once

#include "cli/command.hpp"

#include <sys/types.h>

namespace opscope::cli {

/// The command's one operand. Throws `UsageError` if that is no process id.
pid_t pid_operand(const Arguments& arguments);

/// Waits, for a few seconds at most, while a process that has only just been started has yet to
/// load its VM or its recorder.
void wait_until_loaded(pid_t root);

} // namespace opscope::cli
