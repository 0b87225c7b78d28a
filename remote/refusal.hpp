// Why the kernel does not let us read a process, and what the user can do about it.
#pragma once

#include <sys/types.h>

#include <string>

namespace opscope::remote {

struct Obstacles {
    int error = 0;
    uid_t own_user = 0;
    uid_t its_user = 0;
    bool may_trace_any = false; ///< We have CAP_SYS_PTRACE.
    bool is_dumpable = true;
    bool has_memory = true; ///< A thread of the kernel has none.
    int ptrace_scope = 0;   ///< Yama's setting.

    /// `error` is what the kernel answered.
    static Obstacles of(pid_t pid, int error);
};

/// The likeliest cause and its remedy, to follow `cannot read process N: `.
std::string explain(const Obstacles& obstacles);

/// The message for a pid that has no live process.
std::string no_such_process(pid_t pid);

} // namespace opscope::remote
