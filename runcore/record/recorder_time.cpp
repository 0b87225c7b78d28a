// The recorder's samples, and the time that it charges to no op.
#include "runcore/record/recorder.hpp"

#include <algorithm>

namespace opscope {

void Recorder::pause() {
    if (pauses_++ == 0) {
        paused_at_ = clock_.now();
    }
}

void Recorder::resume() {
    if (pauses_ > 0 && --pauses_ == 0) {
        const Nanoseconds now = clock_.now();
        const Nanoseconds paused = now - std::min(now, std::max(paused_at_, last_));
        last_ += paused;
        origin_ += paused;
    }
}

void Recorder::block() {
    poll();
    pause();
    note_running(false);
}

void Recorder::unblock() {
    drop_sample(false);
    resume();
    note_running(op_is_open_ && pauses_ == 0);
}

void Recorder::unblock_since_last_op() {
    pause();
    paused_at_ = last_;
    unblock();
}

void Recorder::note_running(bool running) {
    if (gear_ == Gear::mixed) {
        totals_->note_running(running ? site_ : nullptr);
    }
}

/// An outermost runloop begins: the time since the last one ended is no op's.
void Recorder::settle_outside() {
    lap();
    if (gear_ == Gear::timed || gear_ == Gear::calls) {
        totals_->mark(last_ - origin_, false);
    }
}

void Recorder::take_sample() {
    if ((gear_ != Gear::sample && gear_ != Gear::mixed) || mailbox_.ticks() < ticks_to_await_) {
        return;
    }
    const Mailbox::Sample sample = mailbox_.take_sample();
    const Pc sampled = unresolved_;
    if (gear_ == Gear::mixed) {
        totals_->long_op().clear();
    } else {
        host_->rebuild_frames(sampled);
        if (unresolved_) {
            resolve_location();
        }
    }
    if (gear_ == Gear::sample ? !frames_.empty() : op_is_open_) {
        totals_->charge(*site_, sample.time);
        totals_->charge_samples(*site_, sample.ticks);
        totals_->mark(sampled_ += sample.time);
    } else if (frames_.empty()) {
        totals_->mark(sampled_ += sample.time, false);
    }
    unresolved_ = sampled;

    // A stack so deep that walking it takes several ticks is walked less often, or the program
    // would never get to run.
    constexpr std::uint64_t ticks_per_tick_spent = 20;
    constexpr std::size_t deep = 1000;
    ticks_to_await_ = gear_ == Gear::sample && frames_.depth() > deep
                          ? mailbox_.ticks() * ticks_per_tick_spent
                          : 0;
    drop_sample();
}

// The timeline shows time outside guest code, but like the totals it leaves out our own.
void Recorder::drop_sample(bool in_guest) {
    if (mailbox_.take(Mailbox::sample_due)) {
        const Nanoseconds time = mailbox_.take_sample().time;
        if (totals_ && !in_guest) {
            totals_->mark(sampled_ += time, false);
        }
    }
}

} // namespace opscope
