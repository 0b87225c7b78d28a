// The ticker thread that tells recorders when a sample is due. It uses no signal and no timer of
// the process, so it cannot cut a sleep short or take anything from the program.
#pragma once

#include "emitters/long_op.hpp"
#include "runcore/record/host.hpp"
#include "runcore/record/mailbox.hpp"
#include "runcore/sample/core_watch.hpp"
#include "runcore/sample/tick_schedule.hpp"
#include "runcore/session/own_thread.hpp"
#include "runcore/session/settings.hpp"

namespace opscope {

class ProcessProfile;

class Sampler {
public:
    /// It keeps the elapsed time of `profile` up to date, in case the process is killed.
    Sampler(std::uint32_t rate, ClockKind clock, ProcessProfile& profile)
        : schedule_(1'000'000'000 / rate), clock_(clock), profile_(profile) {}
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    /// Between these the process has no thread of ours, and the time goes to the next sample. They
    /// nest. `resume` throws `std::system_error` if the thread cannot be started.
    void suspend() { thread_.suspend(); }
    void resume();

    /// While it is idle, time passes with no samples.
    void set_idle(bool is_idle) { is_idle_ = is_idle; }

    /// Samples `thread` from now on. The first call starts the sampler's thread, and may throw as
    /// `resume` does. `long_op` may be null.
    void add(Mailbox& mailbox, Host& host, const totals::LongOp* long_op, pthread_t thread);
    /// Once this returns, nothing that was passed to `add` with `mailbox` is touched again.
    void remove(const Mailbox& mailbox);

private:
    struct Target {
        Mailbox* mailbox;
        Host* host;
        const totals::LongOp* long_op;
        Nanoseconds counted_until; ///< On the clock that is sampled.
        Nanoseconds cpu_at_last_tick;
        CoreWatch watch{};
        bool is_new = true;
    };

    void run();
    bool sleep_until(std::unique_lock<std::mutex>& lock, Nanoseconds time);
    void tick(Target& target);
    void skip(Target& target) const;
    Nanoseconds sampled_clock(Nanoseconds cpu) const;

    // Only the sampler's thread uses these three.
    TickSchedule schedule_;
    Nanoseconds slept_ = 0; ///< Since it last read the threads' clocks.
    /// For so many more ticks, it also reads those clocks just before the tick: see `CoreWatch`.
    int ticks_with_lead_ = 0;

    ClockKind clock_;
    ProcessProfile& profile_;

    std::atomic<bool> is_idle_{false};
    std::vector<Target> targets_; ///< The thread's mutex guards them.
    OwnThread thread_{[this] { run(); }};
};

} // namespace opscope
