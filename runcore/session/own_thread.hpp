// A thread of ours inside the program. It gets none of the program's signals, and it steps aside
// while the program must be alone.
#pragma once

#include "lineinfo/ids.hpp"

#include <pthread.h>
#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

namespace opscope {

/// `pthread_create`, with every signal but SIGBUS blocked. A store to the mapped profile may raise
/// that one, and our handler must get it.
int create_quiet_thread(pthread_t& thread, void* (*body)(void*), void* argument);

class OwnThread {
public:
    /// `body` must return once `wait` or `sleep_until` has returned false.
    explicit OwnThread(std::function<void()> body) : body_(std::move(body)) {}
    OwnThread(const OwnThread&) = delete;
    OwnThread& operator=(const OwnThread&) = delete;
    ~OwnThread() { suspend(); }

    /// From now on it runs, unless it is suspended. Returns 0, or why it could not be started.
    int start();

    /// Between these the process does not have the thread. They nest. `resume` returns as `start`.
    void suspend();
    int resume();

    /// For what the body shares with other threads, which `notify` it of a change.
    std::mutex& mutex() { return mutex_; }
    void notify() { changed_.notify_all(); }

    template <class Condition>
    bool wait(std::unique_lock<std::mutex>& lock, Condition condition) {
        changed_.wait(lock, [&] { return ending_ || condition(); });
        return !ending_;
    }
    /// `time` is on the monotonic clock.
    bool sleep_until(std::unique_lock<std::mutex>& lock, Nanoseconds time);

private:
    int start_if_wanted();
    void run();

    std::function<void()> body_;

    std::mutex control_; ///< Held to start or end the thread, which never takes it.
    std::optional<pthread_t> thread_;
    bool wanted_ = false;
    int suspensions_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    bool ending_ = false;
    pid_t thread_id_ = 0; ///< 0 until the thread runs.
};

} // namespace opscope
