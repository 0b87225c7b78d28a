// Tells every open session when the process forks or exits.
#pragma once

namespace opscope {

class Session;

/// The handlers cannot be taken back, so a module that holds them must never be unloaded.
class ProcessHooks {
public:
    static void add(Session& session);
    static void remove(Session& session);

private:
    static void before_fork();
    static void after_fork(bool in_child);
    static void at_exit();
};

} // namespace opscope
