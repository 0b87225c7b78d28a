#include "runcore/session/process_hooks.hpp"

#include "runcore/session/libc_calls.hpp"
#include "runcore/session/session.hpp"
#include "runcore/session/signal_gate.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace opscope {
namespace {

struct Registry {
    std::mutex mutex;
    std::vector<Session*> sessions;
    const HostHooks* forking_host = nullptr; ///< The hooks that the fork under way began with.
    bool gate_was_open = false;              ///< In the thread that is forking.
    pid_t pid = getpid(); ///< A child of `vfork` shares this memory, but not the pid.
};

/// Never destroyed: threads and other exit handlers may outlive static objects.
Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

std::atomic<const HostHooks*> host_hooks{nullptr};

/// A handler runs with its signal blocked, and may have interrupted code that holds any lock.
bool may_be_in_signal_handler() {
    sigset_t blocked;
    sigemptyset(&blocked);
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return sigisemptyset(&blocked) == 0;
}

template <class Visit>
void for_each_session(Visit visit) {
    const HoldSignals hold;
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

void before_fork() {
    const bool gate_was_open = SignalGate::is_open();
    SignalGate::close();
    const HostHooks* host = host_hooks;
    if (host && host->before_fork) {
        host->before_fork();
    }
    registry().mutex.lock();
    registry().forking_host = host;
    registry().gate_was_open = gate_was_open;
    std::ranges::for_each(registry().sessions, std::mem_fn(&Session::before_fork));
}

void after_fork(bool in_child) {
    const KeepErrno keep;
    if (in_child) {
        registry().pid = getpid();
    }
    for (Session* session : registry().sessions) {
        session->after_fork(in_child);
    }
    const HostHooks* host = registry().forking_host;
    const bool gate_was_open = registry().gate_was_open;
    registry().mutex.unlock();
    if (host && host->after_fork) {
        host->after_fork(in_child);
    }
    if (gate_was_open) {
        SignalGate::open();
    }
}

void at_exit() {
    const HoldSignals hold;
    if (const HostHooks* host = host_hooks; host && host->before_finish) {
        host->before_finish();
    }
    const std::lock_guard lock(registry().mutex);
    std::ranges::for_each(registry().sessions, std::mem_fn(&Session::finish));
}

} // namespace

void ProcessHooks::set_host(const HostHooks& hooks) {
    static const HostHooks kept = hooks;
    host_hooks = &kept;
}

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
    if (registry().pid == getpid() && !may_be_in_signal_handler()) {
        if (ending == container::Ending::exit) {
            at_exit();
        } else {
            for_each_session(std::mem_fn(&Session::prepare_for_exec));
        }
    }
    for_each_session([ending](Session* session) { session->set_ending(ending); });
}

void ProcessHooks::after_failed_exec() {
    for_each_session([](Session* session) { session->set_ending(container::Ending::unknown); });
}

void ProcessHooks::after_terminating(pid_t child) {
    for_each_session([child](Session* session) { session->mark_terminated(child); });
}

void ProcessHooks::suspend_own_threads() {
    for_each_session(std::mem_fn(&Session::suspend_own_threads));
}

void ProcessHooks::resume_own_threads() {
    for_each_session(std::mem_fn(&Session::resume_own_threads));
}

} // namespace opscope
