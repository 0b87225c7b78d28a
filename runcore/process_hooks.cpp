#include "runcore/process_hooks.hpp"

#include "runcore/session.hpp"

#include <cstdlib>

namespace opscope {
namespace {

struct Registry {
    std::mutex mutex;
    std::vector<Session*> sessions;
};

/// Never destroyed: threads and other exit handlers may outlive static objects.
Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

} // namespace

void ProcessHooks::add(Session& session) {
    static std::once_flag once;
    std::call_once(once, [] {
        pthread_atfork(
            before_fork, [] { after_fork(false); }, [] { after_fork(true); });
        std::atexit(at_exit);
    });
    const std::lock_guard lock(registry().mutex);
    registry().sessions.push_back(&session);
}

void ProcessHooks::remove(Session& session) {
    const std::lock_guard lock(registry().mutex);
    std::erase(registry().sessions, &session);
}

void ProcessHooks::before_fork() {
    registry().mutex.lock();
    for (Session* session : registry().sessions) {
        session->before_fork();
    }
}

void ProcessHooks::after_fork(bool in_child) {
    const KeepErrno keep;
    for (Session* session : registry().sessions) {
        session->after_fork(in_child);
    }
    registry().mutex.unlock();
}

void ProcessHooks::at_exit() {
    const std::lock_guard lock(registry().mutex);
    for (Session* session : registry().sessions) {
        session->finish();
    }
}

} // namespace opscope
