// One thread's time, cut into laps, less what the profiler and announced waits took of it.
#pragma once

#include "emitters/stopwatch.hpp"
#include "runcore/record/clock.hpp"

#include <algorithm>
#include <utility>

namespace opscope {

class ThreadClock final : public Stopwatch {
public:
    explicit ThreadClock(Clock clock) : clock_(clock) {}

    /// The time since the last lap. The counters of two cores can be a few ticks apart.
    Nanoseconds lap() {
        const Nanoseconds now = clock_.now();
        const auto passed = static_cast<std::int64_t>(now - std::exchange(last_lap_, now));
        return passed > 0 ? static_cast<Nanoseconds>(passed) : 0;
    }

    /// The next lap gets `time` more.
    void give_back(Nanoseconds time) { last_lap_ -= time; }

    /// How far into the timeline the last lap ended.
    Nanoseconds elapsed() const { return last_lap_ - origin_; }
    void start_timeline() { origin_ = clock_.now(); }

    void pause() override {
        if (pauses_++ == 0) {
            paused_at_ = clock_.now();
        }
    }

    void resume() override {
        if (pauses_ > 0 && --pauses_ == 0) {
            const Nanoseconds now = clock_.now();
            const Nanoseconds paused = now - std::min(now, std::max(paused_at_, last_lap_));
            last_lap_ += paused;
            origin_ += paused;
        }
    }

    /// A pause that began when the last lap ended.
    void pause_since_last_lap() {
        ++pauses_;
        paused_at_ = last_lap_;
    }

    bool is_paused() const { return pauses_ > 0; }
    void forget_pauses() { pauses_ = 0; }

    /// Whether a lap takes no call.
    bool is_inline() const { return clock_.is_counter(); }

    /// For machine code that takes laps by itself: see `Clock::counter_scale`.
    Nanoseconds& last_lap() { return last_lap_; }
    std::uint64_t counter_scale() const { return clock_.counter_scale(); }

private:
    Nanoseconds last_lap_ = 0;
    Clock clock_;
    Nanoseconds origin_ = 0;
    Nanoseconds paused_at_ = 0;
    std::uint32_t pauses_ = 0;
};

} // namespace opscope
