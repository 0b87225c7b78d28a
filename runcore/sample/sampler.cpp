#include "runcore/sample/sampler.hpp"

#include "runcore/record/clock.hpp"
#include "runcore/session/process_profile.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

namespace opscope {
namespace {

/// Asks the kernel to run the calling thread the moment that its sleep ends. Otherwise a thread
/// that works in short bursts on the same core is mostly seen once it has gone back to sleep.
void ask_to_wake_promptly() {
    prctl(PR_SET_TIMERSLACK, 1);
    // From Linux 6.12, a thread with a shorter slice preempts one with a longer.
    struct {
        std::uint32_t size, policy;
        std::uint64_t flags;
        std::int32_t nice;
        std::uint32_t priority;
        std::uint64_t slice, deadline, period;
    } attributes{};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.slice = 100'000;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

} // namespace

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
    mailbox.set_cpu_clock_of(thread);
    const std::lock_guard control(control_);
    wanted_ = true;
    start_if_wanted();
    const std::lock_guard lock(mutex_);
    const Nanoseconds cpu = read_system_clock(mailbox.cpu_clock());
    const Nanoseconds now = clock_ == ClockKind::cpu ? cpu : read_system_clock(CLOCK_MONOTONIC);
    targets_.emplace_back(Target{&mailbox, &host, long_op, now, cpu}).watch.look(cpu);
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

void Sampler::tick(Target& target) {
    using enum Mailbox::Activity;
    constexpr int ticks_to_look_closely = 20;
    Mailbox& mailbox = *target.mailbox;
    const CoreWatch::State state =
        target.watch.state(slept_, [&] { return read_system_clock(mailbox.cpu_clock()); });
    if (state == CoreWatch::State::probably_waiting) {
        ticks_with_lead_ = ticks_to_look_closely;
    }
    const bool is_running = state == CoreWatch::State::running;
    const Nanoseconds cpu = target.watch.seen();
    const Nanoseconds ran = cpu - std::exchange(target.cpu_at_last_tick, cpu);
    const Nanoseconds now = clock_ == ClockKind::cpu ? cpu : read_system_clock(CLOCK_MONOTONIC);
    // CPU time must not go to the op that the thread has since fallen asleep in.
    if (now <= target.counted_until || (clock_ == ClockKind::cpu && !is_running)) {
        return;
    }
    Nanoseconds weight = schedule_.weight(now - std::exchange(target.counted_until, now),
                                          std::exchange(target.is_new, false));
    if (clock_ == ClockKind::wall && is_running) {
        // A tick that comes very late, as after the process was stopped, is not all work.
        const Nanoseconds work = std::min(weight, std::max(ran, schedule_.longest_interval()));
        mailbox.add_time(std::exchange(weight, work) - work, waiting);
    }
    mailbox.post_tick(weight, !is_running                    ? waiting
                              : target.host->is_collecting() ? collecting
                                                             : working);
    target.host->request_poll();
    if (target.long_op) {
        target.long_op->show(mailbox.waiting_sample(), target.host->site_counted_inline());
    }
}

/// Returns false if the thread is to end.
bool Sampler::sleep_until(std::unique_lock<std::mutex>& lock, Nanoseconds time) {
    const Nanoseconds start = read_system_clock(CLOCK_MONOTONIC);
    const std::chrono::steady_clock::time_point until{std::chrono::nanoseconds(time)};
    const bool ends = changed_.wait_until(lock, until, [this] { return ending_; });
    slept_ = read_system_clock(CLOCK_MONOTONIC) - start;
    return !ends;
}

void Sampler::run() {
    ask_to_wake_promptly();
    std::unique_lock lock(mutex_);
    thread_id_ = gettid();
    changed_.notify_one();
    while (!ending_) {
        changed_.wait(lock, [this] { return ending_ || !targets_.empty(); });
        const Nanoseconds due = schedule_.next(read_system_clock(CLOCK_MONOTONIC));
        if (ticks_with_lead_ > 0 && sleep_until(lock, due - CoreWatch::lead)) {
            --ticks_with_lead_;
            for (Target& target : targets_) {
                target.watch.look(read_system_clock(target.mailbox->cpu_clock()));
            }
        }
        if (sleep_until(lock, due)) {
            for (Target& target : targets_) {
                tick(target);
            }
            profile_.note_elapsed();
        }
    }
}

} // namespace opscope
