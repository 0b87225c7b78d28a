// The ticker thread that tells recorders when a sample is due. It uses no signal and no timer of
// the process, so it cannot cut a sleep short or take anything from the program.
#pragma once

#include "emitters/long_op.hpp"
#include "runcore/host.hpp"
#include "runcore/mailbox.hpp"
#include "runcore/settings.hpp"

#include <pthread.h>

#include <condition_variable>

namespace opscope {

class Sampler {
public:
    /// Throws `std::system_error` if the thread cannot be started.
    Sampler(std::uint32_t rate, ClockKind clock);
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    ~Sampler() { stop(); }

    /// These start and end the ticker thread, unless that is done already.
    void start();
    void stop();

    /// `long_op` may be null.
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
    };

    void run();
    void tick(Target& target, Nanoseconds interval) const;

    Nanoseconds period_;
    ClockKind clock_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Target> targets_;
    bool ending_ = false;
    std::optional<pthread_t> thread_;
    pid_t thread_id_ = 0;
};

} // namespace opscope
