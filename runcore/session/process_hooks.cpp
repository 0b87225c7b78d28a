#include "runcore/session/process_hooks.hpp"

#include "runcore/session/libc_calls.hpp"
#include "runcore/session/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace opscope {
namespace {

struct Registry {
    std::mutex mutex;
    std::vector<Session*> sessions;
    pid_t pid = getpid(); ///< A child of `vfork` shares this memory, but not the pid.
};

/// Never destroyed: threads and other exit handlers may outlive static objects.
Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

/// A handler runs with its signal blocked, and may have interrupted code that holds any lock.
bool may_be_in_signal_handler() {
    sigset_t blocked;
    sigemptyset(&blocked);
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return sigisemptyset(&blocked) == 0;
}

template <class Visit>
void for_each_session(Visit visit) {
    const KeepErrno keep;
    if (registry().pid != getpid()) {
        return;
    }
    std::unique_lock lock(registry().mutex, std::try_to_lock);
    if (!lock && !may_be_in_signal_handler()) {
        lock.lock();
    }
    if (lock) {
        std::ranges::for_each(registry().sessions, visit);
    }
}

} // namespace

void ProcessHooks::add(Session& session) {
    {
        const std::lock_guard lock(registry().mutex);
        registry().sessions.push_back(&session);
    }
    static std::once_flag once;
    std::call_once(once, [] {
        pthread_atfork(
            before_fork, [] { after_fork(false); }, [] { after_fork(true); });
        std::atexit(at_exit);
    });
    watch_libc_calls();
}

void ProcessHooks::remove(Session& session) {
    const std::lock_guard lock(registry().mutex);
    std::erase(registry().sessions, &session);
}

void ProcessHooks::before_end(container::Ending ending) {
    for_each_session([ending](Session* session) {
        if (!may_be_in_signal_handler()) {
            if (ending == container::Ending::exit) {
                session->finish();
            } else {
                session->prepare_for_exec();
            }
        }
        session->set_ending(ending);
    });
}

void ProcessHooks::after_failed_exec() {
    for_each_session([](Session* session) { session->set_ending(container::Ending::unknown); });
}

void ProcessHooks::after_terminating(pid_t child) {
    for_each_session([child](Session* session) { session->destination_.mark_terminated(child); });
}

void ProcessHooks::suspend_samplers() {
    for_each_session(std::mem_fn(&Session::suspend_sampler));
}

void ProcessHooks::resume_samplers() {
    for_each_session(std::mem_fn(&Session::resume_sampler));
}

void ProcessHooks::before_fork() {
    registry().mutex.lock();
    for (Session* session : registry().sessions) {
        session->before_fork();
    }
}

void ProcessHooks::after_fork(bool in_child) {
    const KeepErrno keep;
    if (in_child) {
        registry().pid = getpid();
    }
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
