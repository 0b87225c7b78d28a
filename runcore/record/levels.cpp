// The recorder's time stack, which keeps a nested runloop out of the op that started it.
#include "runcore/record/recorder.hpp"

#include <algorithm>

namespace opscope {

void Recorder::levels_changed() {
    level_depth_ = levels_.empty() ? 0 : levels_.back().depth;
    const std::size_t runloops = levels_.empty() || levels_.back().stack == 0 ? 0 : levels_.size();
    mailbox_.set_stamp(static_cast<std::uint32_t>(runloops << 3) |
                       static_cast<std::uint32_t>(gear_));
}

void Recorder::nest(std::uintptr_t stack) {
    Level level{stack, frames_.depth(), nullptr, nullptr, 0, false, false};
    if (levels_.empty()) {
        settle_outside();
    } else if (op_is_open_) {
        if (site_->traits->kind == OpKind::plain) {
            escape();
        }
        level.interrupted = true;
        level.escaped = escaped_ == std::pair<const Site*, std::uint64_t>(site_, executions());
        if (gear_ == Gear::stream) {
            level.so_far = lap();
        } else if (gear_ == Gear::timed) {
            totals_->charge(*site_, lap());
        }
        op_is_open_ = false;
    } else if (unresolved_ && gear_ != Gear::off && gear_ != Gear::sample) {
        resolve_location();
    }
    level.unresolved = unresolved_;
    level.site = site_;
    levels_.push_back(level);
    levels_changed();
}

/// The top level's ops have ended and its frames are gone: the op that it interrupted runs on.
void Recorder::unnest() {
    const Level level = levels_.back();
    levels_.pop_back();
    levels_changed();
    if (levels_.empty()) {
        if (gear_ != Gear::off) {
            emitter_->end_runloop();
        }
        note_running(false);
        return;
    }
    if (level.site) {
        site_ = level.site;
    }
    // A sampling host rebuilds the frames, so there the op goes on even though they were popped.
    if (level.site || gear_ == Gear::sample) {
        unresolved_ = level.unresolved;
    }
    if (level.interrupted) {
        op_is_open_ = true;
        last_ -= level.so_far;
        if (level.escaped) {
            escaped_ = {site_, executions()};
        }
    }
    note_running(op_is_open_);
}

/// The op can no longer run on, since its frame is being popped or recording stops.
void Recorder::finish_interrupted(Level& level) {
    if (level.interrupted && gear_ == Gear::stream) {
        emitter_->op(*level.site, level.so_far);
    }
    level.interrupted = false;
    level.site = nullptr;
}

// A runloop can outlive the frame that it began in: Perl's `eval` may run the rest of its caller
// in one, and Parrot runs an exception handler in one.
void Recorder::unwind_through_levels(std::size_t depth) {
    while (frames_.depth() > depth) {
        settle();
        for (auto level = levels_.rbegin();
             level != levels_.rend() && level->depth == frames_.depth(); ++level) {
            finish_interrupted(*level);
            --level->depth;
        }
        drop_frame();
        levels_changed();
        if (!levels_.empty() && levels_.back().stack == 0 && level_depth_ == frames_.depth()) {
            unnest();
        }
    }
}

void Recorder::unwind_to(std::size_t depth) {
    if (depth >= frames_.depth()) {
        return;
    }
    if (depth <= level_depth_) {
        return unwind_through_levels(depth);
    }
    settle();
    do {
        drop_frame();
    } while (frames_.depth() > depth);
}

void Recorder::push(FrameKey frame, Function& function, Entry entry) {
    push<Gear::any>(frame, function, entry);
}

void Recorder::push_nested(FrameKey frame, Function& function, Entry entry) {
    nest(0);
    push(frame, function, entry);
}

std::size_t Recorder::begin_level(const void* stack) {
    if (levels_.empty()) {
        drop_sample(false);
    }
    poll();
    // The stack grows down. The oldest dead level is the one that carries on after the longjmp.
    std::size_t live = levels_.size();
    while (live > 0 && levels_[live - 1].stack != 0 && levels_[live - 1].stack <= word(stack)) {
        --live;
    }
    if (live == levels_.size()) {
        nest(word(stack));
    } else {
        finish_op(live + 1);
        levels_.back().stack = word(stack);
    }
    return levels_.size();
}

void Recorder::finish_op(std::size_t level) {
    poll();
    if (levels_.size() > level) [[unlikely]] {
        end_level(level + 1);
    }
    if (counts_ops(gear_)) {
        settle();
    }
}

void Recorder::leave_fiber() {
    finish_op(1);
    unwind_to(0);
    unresolved_ = nullptr;
    note_running(false);
    if (!levels_.empty()) {
        levels_.front().stack = UINTPTR_MAX;
    }
    // A runloop on another C stack may have the stamp that we now have, so only mail can stop it.
    mailbox_.raise(Mailbox::session_changed);
}

bool Recorder::continue_op(Pc pc) {
    mailbox_.raise(Mailbox::session_changed); // As in `leave_fiber`.
    if (!counts_ops(gear_)) {
        unresolved_ = pc;
    } else if (Site* site = pc ? cache_.find(site_->function, pc) : nullptr) {
        site_ = site;
        op_is_open_ = gear_ != Gear::stream;
        note_running(true);
    }
    return gear_ != Gear::stream;
}

void Recorder::end_level(std::size_t level) {
    while (levels_.size() >= std::max<std::size_t>(level, 1)) {
        const std::size_t count = levels_.size();
        if (count > 1 || levels_.back().stack == 0) {
            unwind_to(level_depth_);
        }
        if (levels_.size() == count) {
            if (counts_ops(gear_) || count == 1) {
                settle();
            }
            unnest();
        }
    }
}

} // namespace opscope
