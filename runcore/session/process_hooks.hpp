// Tells every open session what is happening to the process: it forks, ends, or ends a child.
#pragma once

#include "emitters/container.hpp"

#include <sys/types.h>

namespace opscope {

class Session;

/// What a host must do beside its session. Any may be null.
struct HostHooks {
    /// These take and release the host's locks. A host may call the session with them held, so they
    /// are taken before the session's, and released after them.
    void (*before_fork)() = nullptr;
    void (*after_fork)(bool in_child) = nullptr;
    /// The process is exiting, and its sessions are about to be finished.
    void (*before_finish)() = nullptr;
};

/// The handlers cannot be taken back, so a module that holds them must never be unloaded.
class ProcessHooks {
public:
    static void add(Session& session);
    static void remove(Session& session);
    /// A module has one host. Call it after that has opened its session.
    static void set_host(const HostHooks& hooks);

    /// For the stand-ins of libc_calls.cpp. They keep `errno`, may be called in a signal handler,
    /// and do nothing in a child of `vfork`.
    static void before_end(container::Ending ending);
    static void after_failed_exec();
    static void after_terminating(pid_t child);
    static void suspend_own_threads();
    static void resume_own_threads();
};

} // namespace opscope
