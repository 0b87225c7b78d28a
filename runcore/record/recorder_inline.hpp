// The recorder's hot paths: what runs at every op, call and return.
#pragma once

#include "runcore/record/recorder.hpp"

namespace opscope {

template <class Work>
inline bool Recorder::guard(Work work) {
    if (session_.guard(work)) [[likely]] {
        return true;
    }
    give_up_for_lack_of_memory();
    return false;
}

template <Gear G>
inline void Recorder::open_op(Site& site) {
    site_ = &site;
    if constexpr (G == Gear::mixed) {
        totals_->note_running(&site);
        // A sample that came since the last op ended fell in the profiler's own code.
        if (needs_poll()) [[unlikely]] {
            drop_sample();
        }
    }
    op_is_open_ = true;
}

template <Gear G>
inline void Recorder::begin_usual_op() {
    Site& site = *site_->usual_next;
    if constexpr (G != Gear::stream) {
        totals_->count_usual(site);
    }
    open_op<G>(site);
}

template <Gear G>
inline bool Recorder::try_begin_op(Pc pc) {
    if (is_usual(pc)) [[likely]] {
        begin_usual_op<G>();
        return true;
    }
    Site* site = SiteCache::predict(*site_, pc);
    if (!site) [[unlikely]] {
        return false;
    }
    if constexpr (G == Gear::stream) {
        if (site->traits->kind == OpKind::fatal) {
            return false;
        }
    } else if (!totals_->try_count(*site_, *site)) [[unlikely]] {
        return false;
    }
    open_op<G>(*site);
    return true;
}

template <Gear G>
inline void Recorder::begin_op([[maybe_unused]] Pc pc) {
    if constexpr (G == Gear::calls || G == Gear::sample) {
        unresolved_ = pc;
    } else if constexpr (G != Gear::off) {
        if (!try_begin_op<G>(pc)) [[unlikely]] {
            open_op<G>(count_rare_op(pc));
        }
    }
}

template <Gear G>
inline void Recorder::end_op() {
    if constexpr (G == Gear::timed) {
        if (op_is_open_) [[likely]] {
            totals_->charge(*site_, lap());
        }
    } else if constexpr (G == Gear::stream) {
        if (op_is_open_) [[likely]] {
            ++streamed_ops_;
            emitter_->op(*site_, lap());
        }
    }
    // With no clock and no samples, nothing depends on when an op ends.
    if constexpr (G == Gear::stream || G == Gear::timed || G == Gear::mixed) {
        op_is_open_ = false;
    }
}

template <Gear G>
inline void Recorder::end_unseen_op() {
    if constexpr (G == Gear::stream) {
        ++streamed_ops_;
        emitter_->op(*site_, 0);
    }
    op_is_open_ = false;
}

template <Gear G>
inline bool Recorder::try_step([[maybe_unused]] Pc pc) {
    if constexpr (counts_ops(G)) {
        if (is_quiet_in<G>() && is_inline_in<G>()) [[likely]] {
            end_op<G>();
            return try_begin_op<G>(pc);
        }
    }
    return false;
}

/// Ends the open op, and charges all time that is the top frame's.
template <Gear G>
inline void Recorder::settle() {
    if (is_in<G>(Gear::timed)) {
        end_op<Gear::timed>();
        totals_->mark(last_ - origin_);
    } else if (is_in<G>(Gear::stream)) {
        end_op<Gear::stream>();
    } else if (is_in<G>(Gear::calls)) {
        const Nanoseconds time = lap();
        if (!frames_.empty()) {
            totals_->charge(frames_.top().function->entry, time);
        }
        totals_->mark(last_ - origin_);
    }
    op_is_open_ = false;
}

template <Gear G>
inline void Recorder::tell_enter(Function& function, const Site* from, Entry entry) {
    if (!function.prepared) [[unlikely]] {
        define(function);
    }
    if (is_in<G>(Gear::stream)) {
        emitter_->enter(function, from, entry);
    } else {
        totals_->open_call(function, from, entry);
    }
    if (is_in<G>(Gear::mixed)) {
        totals_->note_node();
    }
}

template <Gear G>
inline void Recorder::tell_leave() {
    if (is_in<G>(Gear::stream)) {
        emitter_->leave();
    } else if (!is_in<G>(Gear::off)) {
        totals_->close_call();
    }
    if (is_in<G>(Gear::mixed)) {
        totals_->note_node();
    }
}

template <Gear G>
inline void Recorder::push(FrameKey frame, Function& function, Entry entry) {
    settle<G>();
    if (!is_in<G>(Gear::off)) {
        if (unresolved_) {
            resolve_location();
        }
        tell_enter<G>(function, frames_.empty() ? nullptr : site_, entry);
    }
    frames_.push() = {frame, &function, site_};
    site_ = &function.entry;
    unresolved_ = nullptr;
}

template <Gear G>
inline void Recorder::drop_frame() {
    tell_leave<G>();
    site_ = frames_.top().callers_site;
    unresolved_ = nullptr;
    frames_.pop();
}

template <Gear G>
inline void Recorder::pop() {
    if (frames_.depth() - 1 <= level_depth_) [[unlikely]] {
        return unwind_through_levels(frames_.depth() - 1);
    }
    settle<G>();
    drop_frame<G>();
}

} // namespace opscope
