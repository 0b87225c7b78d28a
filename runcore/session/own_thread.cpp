#include "runcore/session/own_thread.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace opscope {

int create_quiet_thread(pthread_t& thread, void* (*body)(void*), void* argument) {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = pthread_attr_setsigmask_np(&attributes, &blocked);
    error = error != 0 ? error : pthread_create(&thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

int OwnThread::start() {
    const std::lock_guard control(control_);
    wanted_ = true;
    return start_if_wanted();
}

int OwnThread::start_if_wanted() {
    if (thread_ || !wanted_ || suspensions_ > 0) {
        return 0;
    }
    ending_ = false;
    thread_id_ = 0;
    const auto body = [](void* self) -> void* {
        static_cast<OwnThread*>(self)->run();
        return nullptr;
    };
    pthread_t thread{};
    if (const int error = create_quiet_thread(thread, body, this); error != 0) {
        return error;
    }
    thread_ = thread;
    // A thread that is starting may hold an allocator's lock, which a fork would leave held.
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return thread_id_ != 0; });
    return 0;
}

void OwnThread::run() {
    {
        const std::lock_guard lock(mutex_);
        thread_id_ = gettid();
    }
    notify();
    body_();
}

int OwnThread::resume() {
    const std::lock_guard control(control_);
    // A forked child resumes what its parent suspended.
    suspensions_ = std::max(suspensions_ - 1, 0);
    return start_if_wanted();
}

void OwnThread::suspend() {
    const std::lock_guard control(control_);
    ++suspensions_;
    if (!thread_) {
        return;
    }
    {
        const std::lock_guard lock(mutex_);
        ending_ = true;
    }
    notify();
    pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
    // The kernel counts a thread for a moment after it was joined. Under a debugger it does so
    // until the debugger has reaped it, hence the limit.
    for (int tries = 0; tries < 1000 && tgkill(getpid(), thread_id_, 0) == 0; ++tries) {
        usleep(20);
    }
}

bool OwnThread::sleep_until(std::unique_lock<std::mutex>& lock, Nanoseconds time) {
    const std::chrono::steady_clock::time_point until{std::chrono::nanoseconds(time)};
    return !changed_.wait_until(lock, until, [this] { return ending_; });
}

} // namespace opscope
