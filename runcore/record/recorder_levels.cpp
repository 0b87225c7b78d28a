// How the recorder follows nested runloops, to keep their time out of the op that started them.
#include "runcore/record/recorder.hpp"

#include <algorithm>

namespace opscope {

void Recorder::update_stamp() {
    mailbox_.set_stamp(static_cast<std::uint32_t>(levels_.runloops() << Plan::code_bits) |
                       meter_.plan_code());
}

void Recorder::nest(std::uintptr_t stack, bool is_expected) {
    InterruptedOp op;
    if (levels_.empty()) {
        meter_.settle_outside();
    } else if (meter_.op_is_open()) {
        op = meter_.interrupt(site(), is_expected);
    } else if (frames_.pending_pc() && plan().follows_calls()) {
        look_up_pending_pc();
    }
    levels_.push({stack, frames_.depth(), &frames_.site(), frames_.pending_pc(), op});
    update_stamp();
}

/// The top level's ops have ended and its frames are gone: the op that it interrupted runs on.
void Recorder::unnest() {
    const Level level = levels_.pop();
    update_stamp();
    if (levels_.empty()) {
        if (plan().is_on()) {
            meter_.emitter().end_runloop();
        }
        meter_.show_running(nullptr);
        return;
    }
    if (level.site) {
        frames_.set_site(*level.site);
    }
    // A sampling host rebuilds the frames, so there the op goes on even though they were popped.
    if (level.site || (plan().only_samples() && !host_->ops_end_with_frames())) {
        locate(level.pending_pc);
    }
    meter_.carry_on(site(), level.op);
}

void Recorder::abandon_op_of(Level& level) {
    if (const Site* interrupted = std::exchange(level.site, nullptr)) {
        meter_.abandon(*interrupted, level.op);
    }
}

// A runloop can outlive the frame that it began in, as when an exception handler runs in it.
void Recorder::unwind_through_levels(std::size_t depth) {
    while (frames_.depth() > depth) {
        settle();
        levels_.lower_from(frames_.depth(), [this](Level& level) { abandon_op_of(level); });
        drop_frame();
        if (levels_.top_ends_with_frame() && levels_.floor() == frames_.depth()) {
            unnest();
        }
    }
}

std::size_t Recorder::begin_level(const void* stack, bool is_expected) {
    if (levels_.empty()) {
        drop_sample(false);
    }
    poll();
    if (const std::size_t alive = levels_.alive_beneath(word(stack)); alive == levels_.size()) {
        nest(word(stack), is_expected);
    } else { // The oldest dead level is the one that carries on after the longjmp.
        finish_op(alive + 1);
        levels_.move_top_to(word(stack));
    }
    return levels_.size();
}

void Recorder::finish_op(std::size_t level) {
    poll();
    if (levels_.size() > level) [[unlikely]] {
        end_level(level + 1);
    }
    if (plan().counts_ops) {
        settle();
    } else {
        leave_native();
    }
}

void Recorder::end_level(std::size_t level) {
    while (levels_.size() >= std::max<std::size_t>(level, 1)) {
        const std::size_t count = levels_.size();
        if (count > 1 || levels_.top_ends_with_frame()) {
            unwind_to(levels_.floor());
        }
        if (levels_.size() == count) {
            if (plan().counts_ops || count == 1) {
                settle();
            }
            unnest();
        }
    }
}

void Recorder::leave_fiber() {
    finish_op(1);
    unwind_to(0);
    locate(nullptr);
    meter_.show_running(nullptr);
    levels_.keep_first_alive();
    // A runloop on another C stack may have the stamp that we now have, so only mail can stop it.
    mailbox_.raise(Mailbox::session_changed);
}

bool Recorder::continue_op(Pc pc) {
    mailbox_.raise(Mailbox::session_changed); // As in `leave_fiber`.
    Site* known = pc ? cache_.find(site().function, pc) : nullptr;
    Site* twin = known ? natives_.latest_twin_of(*known) : nullptr;
    known = twin && twin->prepared ? twin : known;
    if (known && plan().follows_calls()) {
        frames_.set_site(*known);
    }
    if (!plan().counts_ops) {
        locate(pc);
    } else if (known) {
        meter_.reopen_op(*known);
    }
    return !plan().streams;
}

} // namespace opscope
