// Tells every open session what is happening to the process: it forks, ends, or ends a child.
#pragma once

#include "emitters/container.hpp"

#include <sys/types.h>

namespace opscope {

class Session;

/// The handlers cannot be taken back, so a module that holds them must never be unloaded.
class ProcessHooks {
public:
    static void add(Session& session);
    static void remove(Session& session);

    /// For the stand-ins of libc_calls.cpp. They keep `errno`, may be called in a signal handler,
    /// and do nothing in a child of `vfork`.
    static void before_end(container::Ending ending);
    static void after_failed_exec();
    static void after_terminating(pid_t child);
    static void suspend_samplers();
    static void resume_samplers();

private:
    static void before_fork();
    static void after_fork(bool in_child);
    static void at_exit();
};

} // namespace opscope
