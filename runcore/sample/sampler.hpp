// The ticker thread that tells recorders when a sample is due. It uses no signal and no timer of
// the process, so it cannot cut a sleep short or take anything from the program.
#pragma once

#include "emitters/long_op.hpp"
#include "runcore/record/host.hpp"
#include "runcore/record/mailbox.hpp"
#include "runcore/sample/tick_schedule.hpp"
#include "runcore/session/settings.hpp"

#include <pthread.h>

#include <condition_variable>

namespace opscope {

class Sampler {
public:
    Sampler(std::uint32_t rate, ClockKind clock) : schedule_(1'000'000'000 / rate), clock_(clock) {}
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    ~Sampler() { suspend(); }

    /// Between these the process has no thread of ours, and the time goes to the next sample. They
    /// nest. `resume` throws `std::system_error` if the thread cannot be started.
    void suspend();
    void resume();

    /// The first one starts the thread, or throws likewise. `long_op` may be null.
    void add(Mailbox& mailbox, Host& host, const totals::LongOp* long_op, pthread_t thread);
    /// Once this returns, none of those is touched again.
    void remove(const Mailbox& mailbox);

private:
    struct Target {
        Mailbox* mailbox;
        Host* host;
        const totals::LongOp* long_op;
        clockid_t clock;
        Nanoseconds counted_until;
        Nanoseconds seen_at_last_tick;
        bool is_new = true;
    };

    void start_if_wanted();
    void run();
    void tick(Target& target, Nanoseconds interval) const;

    TickSchedule schedule_; ///< Only the sampler's thread uses it.
    ClockKind clock_;

    std::mutex control_; ///< Held to start or end the thread, which never takes it.
    std::optional<pthread_t> thread_;
    bool wanted_ = false;
    int suspensions_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Target> targets_;
    bool ending_ = false;
    pid_t thread_id_ = 0; ///< 0 until the thread runs.
};

} // namespace opscope
