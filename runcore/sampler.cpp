#include "runcore/sampler.hpp"

#include "runcore/clock.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <system_error>

namespace opscope {

Sampler::Sampler(std::uint32_t rate, ClockKind clock)
    : period_(1'000'000'000 / rate), clock_(clock) {
    start();
}

void Sampler::start() {
    if (thread_) {
        return;
    }
    ending_ = false;
    // The thread inherits this mask, so the kernel never gives it one of the program's signals.
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    const auto body = [](void* self) -> void* {
        static_cast<Sampler*>(self)->run();
        return nullptr;
    };
    pthread_t thread{};
    const int error = pthread_create(&thread, nullptr, body, this);
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start the sampler");
    }
    thread_ = thread;
}

void Sampler::stop() {
    if (!thread_) {
        return;
    }
    {
        const std::lock_guard lock(mutex_);
        ending_ = true;
    }
    changed_.notify_one();
    pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
    // The kernel counts a thread for a moment after it was joined. Under a debugger it does so
    // until that has looked, hence the limit.
    for (int tries = 0; tries < 1000 && tgkill(getpid(), thread_id_, 0) == 0; ++tries) {
        usleep(20);
    }
}

void Sampler::add(Mailbox& mailbox, Host& host, const totals::LongOp* long_op, pthread_t thread) {
    clockid_t clock = CLOCK_MONOTONIC;
    if (clock_ == ClockKind::cpu) {
        pthread_getcpuclockid(thread, &clock);
    }
    const std::lock_guard lock(mutex_);
    const Nanoseconds now = read_system_clock(clock);
    targets_.push_back({&mailbox, &host, long_op, clock, now, now});
    changed_.notify_one();
}

void Sampler::remove(const Mailbox& mailbox) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(targets_, &mailbox, &Target::mailbox);
    if (found == targets_.end()) {
        return;
    }
    if (found->long_op) {
        found->long_op->clear();
    }
    targets_.erase(found);
}

// A tick weighs the time that really passed since the last one, however late it comes.
void Sampler::tick(Target& target, Nanoseconds interval) const {
    const Nanoseconds now = read_system_clock(target.clock);
    const Nanoseconds before = std::exchange(target.seen_at_last_tick, now);
    if (now <= target.counted_until) {
        return;
    }
    // CPU time must not go to the op that the thread has since fallen asleep in. A thread is awake
    // if its clock is moving, or if it ran until this thread took its core.
    if (clock_ == ClockKind::cpu && now - before < interval * 9 / 10 &&
        read_system_clock(target.clock) == now) {
        return;
    }
    target.mailbox->post_tick(now - std::exchange(target.counted_until, now));
    target.host->request_poll();
    if (target.long_op) {
        const Mailbox::Sample waiting = target.mailbox->waiting_sample();
        target.long_op->show(waiting.time, waiting.ticks);
    }
}

void Sampler::run() {
    thread_id_ = gettid();
    using Steady = std::chrono::steady_clock;
    // Uneven intervals cannot fall into step with a loop in the program.
    std::minstd_rand random; // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do.
    std::uniform_int_distribution<Nanoseconds> intervals(period_ * 3 / 4, period_ * 5 / 4);
    std::unique_lock lock(mutex_);
    for (auto due = Steady::now(); !ending_;) {
        const Nanoseconds interval = intervals(random);
        const std::chrono::nanoseconds wait(interval);
        changed_.wait(lock, [this] { return ending_ || !targets_.empty(); });
        due = std::max(due, Steady::now() - wait / 2) + wait;
        if (!changed_.wait_until(lock, due, [this] { return ending_; })) {
            for (Target& target : targets_) {
                tick(target, interval);
            }
        }
    }
}

} // namespace opscope
