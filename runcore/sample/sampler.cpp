#include "runcore/sample/sampler.hpp"

#include "runcore/record/clock.hpp"
#include "runcore/sample/prompt_wake.hpp"
#include "runcore/session/process_profile.hpp"

#include <algorithm>
#include <system_error>

namespace opscope {
namespace {

void check_start(int error) {
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start the sampler");
    }
}

} // namespace

void Sampler::resume() {
    check_start(thread_.resume());
}

/// The time on the clock that is sampled, for a thread whose CPU clock reads `cpu`.
Nanoseconds Sampler::sampled_clock(Nanoseconds cpu) const {
    return clock_ == ClockKind::cpu ? cpu : read_system_clock(CLOCK_MONOTONIC);
}

void Sampler::add(Mailbox& mailbox, Host& host, const totals::LongOp* long_op, pthread_t thread) {
    mailbox.set_cpu_clock_of(thread);
    check_start(thread_.start());
    const std::lock_guard lock(thread_.mutex());
    const Nanoseconds cpu = read_system_clock(mailbox.cpu_clock());
    const Nanoseconds now = sampled_clock(cpu);
    targets_.emplace_back(Target{&mailbox, &host, long_op, now, cpu}).watch.look(cpu);
    thread_.notify();
}

void Sampler::remove(const Mailbox& mailbox) {
    const std::lock_guard lock(thread_.mutex());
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
    const Nanoseconds now = sampled_clock(cpu);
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
    const bool goes_on = thread_.sleep_until(lock, time);
    slept_ = read_system_clock(CLOCK_MONOTONIC) - start;
    return goes_on;
}

// A thread that is blocked cannot notice that recording has stopped, and so stays a target.
void Sampler::skip(Target& target) const {
    const Nanoseconds cpu = read_system_clock(target.mailbox->cpu_clock());
    const Nanoseconds now = sampled_clock(cpu);
    target.mailbox->pass_time(now - std::min(now, std::exchange(target.counted_until, now)));
    target.watch.look(target.cpu_at_last_tick = cpu);
}

void Sampler::run() {
    constexpr std::uint64_t idle_ticks_before_rest = 200;
    constexpr Nanoseconds rest = 20'000'000;
    ask_to_wake_promptly();
    std::unique_lock lock(thread_.mutex());
    for (std::uint64_t idle_ticks = 0; thread_.wait(lock, [this] { return !targets_.empty(); });) {
        idle_ticks = is_idle_ ? idle_ticks + 1 : 0;
        if (idle_ticks > idle_ticks_before_rest) {
            sleep_until(lock, read_system_clock(CLOCK_MONOTONIC) + rest);
        }
        const Nanoseconds due = schedule_.next(read_system_clock(CLOCK_MONOTONIC));
        if (ticks_with_lead_ > 0 && sleep_until(lock, due - CoreWatch::lead)) {
            --ticks_with_lead_;
            for (Target& target : targets_) {
                target.watch.look(read_system_clock(target.mailbox->cpu_clock()));
            }
        }
        if (sleep_until(lock, due)) {
            for (Target& target : targets_) {
                is_idle_ ? skip(target) : tick(target);
            }
            profile_.note_elapsed();
        }
    }
}

} // namespace opscope
