#include "runcore/sample/sampler.hpp"

#include "emitters/totals.hpp"
#include "runcore/record/clock.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

namespace opscope {

void Sampler::start_if_wanted() {
    if (thread_ || !wanted_ || suspensions_ > 0) {
        return;
    }
    ending_ = false;
    thread_id_ = 0;
    // With these blocked, the kernel never gives the thread one of the program's signals. SIGBUS
    // stays open for its own stores to the profile.
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    const auto body = [](void* self) -> void* {
        static_cast<Sampler*>(self)->run();
        return nullptr;
    };
    pthread_t thread{};
    int error = pthread_attr_setsigmask_np(&attributes, &blocked);
    error = error != 0 ? error : pthread_create(&thread, &attributes, body, this);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start the sampler");
    }
    thread_ = thread;
    // A thread that is starting may hold an allocator's lock, which a fork would leave held.
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return thread_id_ != 0; });
}

void Sampler::resume() {
    const std::lock_guard control(control_);
    suspensions_ =
        std::max(suspensions_ - 1, 0); // A forked child resumes what its parent suspended.
    start_if_wanted();
}

void Sampler::suspend() {
    const std::lock_guard control(control_);
    ++suspensions_;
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
    const std::lock_guard control(control_);
    wanted_ = true;
    start_if_wanted();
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
    target.mailbox->post_tick(schedule_.weight(now - std::exchange(target.counted_until, now),
                                               std::exchange(target.is_new, false)));
    target.host->request_poll();
    if (target.long_op) {
        const Mailbox::Sample waiting = target.mailbox->waiting_sample();
        const Site* newer = target.host->site_counted_inline();
        target.long_op->show(waiting.time, waiting.ticks,
                             newer ? &Totals::record_of(*newer) : nullptr);
    }
}

void Sampler::run() {
    std::unique_lock lock(mutex_);
    thread_id_ = gettid();
    changed_.notify_one();
    while (!ending_) {
        changed_.wait(lock, [this] { return ending_ || !targets_.empty(); });
        const auto [due, interval] = schedule_.next(read_system_clock(CLOCK_MONOTONIC));
        const std::chrono::steady_clock::time_point until{std::chrono::nanoseconds(due)};
        if (!changed_.wait_until(lock, until, [this] { return ending_; })) {
            for (Target& target : targets_) {
                tick(target, interval);
            }
        }
    }
}

} // namespace opscope
