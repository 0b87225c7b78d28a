// Tells a command when the user wants it to end, so that it can finish its work first.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>

namespace opscope::cli {

class StopSignals {
public:
    /// Blocks the signals, which stay pending until `wait`. With `seconds`, the command also ends
    /// after that long.
    explicit StopSignals(std::optional<double> seconds) : seconds_(seconds) {
        sigemptyset(&signals_);
        for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) {
            sigaddset(&signals_, signal);
        }
        if (struct sigaction old{};
            sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN) {
            sigaddset(&signals_, SIGHUP); // Unless we run under nohup.
        }
        pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    }

    /// The seconds count from here.
    void start_clock() { start_ = std::chrono::steady_clock::now(); }

    /// Waits a few milliseconds for a signal, and returns whether it is time to end.
    bool wait() {
        const timespec moment{0, 5'000'000};
        const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start_;
        is_due_ = is_due_ || (seconds_ && passed.count() >= *seconds_) ||
                  sigtimedwait(&signals_, nullptr, &moment) > 0;
        return is_due_;
    }

    /// From now on a new signal ends the command at once.
    void let_through() {
        const timespec no_time{};
        while (sigtimedwait(&signals_, nullptr, &no_time) > 0) {
        }
        pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    }

private:
    sigset_t signals_{};
    std::optional<double> seconds_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    bool is_due_ = false;
};

} // namespace opscope::cli
