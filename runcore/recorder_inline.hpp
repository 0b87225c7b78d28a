// The recorder's hot paths: what runs at every op, call and return.
#pragma once

#include "runcore/recorder.hpp"

namespace opscope {

template <Gear G>
inline void Recorder::begin_op([[maybe_unused]] Pc pc) {
    if constexpr (G == Gear::calls || G == Gear::sample) {
        unresolved_ = pc;
    } else if constexpr (G != Gear::off) {
        Site* previous = site_;
        Site* site = cache_.find(*previous, pc);
        if (!site) [[unlikely]] {
            site = &resolve(pc);
            previous = site_; // It may have had to make up a frame.
        }
        site_ = site;
        if constexpr (G != Gear::stream) {
            totals_->count(*previous, *site);
        } else if (site->kind == OpKind::fatal) [[unlikely]] {
            flush();
        }
        // A sample that came since the last op ended fell in the profiler's own code.
        if (G == Gear::mixed && needs_poll()) [[unlikely]] {
            drop_sample();
        }
        op_is_open_ = true;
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
inline void Recorder::pass(Pc pc) {
    end_op<G>();
    begin_op<G>(pc);
    if constexpr (G == Gear::stream) {
        ++streamed_ops_;
        emitter_->op(*site_, 0);
    }
    op_is_open_ = false;
}

inline void Recorder::step(Pc pc) {
    poll();
    if (gear_ == Gear::timed) {
        end_op<Gear::timed>();
        begin_op<Gear::timed>(pc);
    } else if (gear_ == Gear::count) {
        begin_op<Gear::count>(pc);
    } else if (gear_ == Gear::stream) {
        end_op<Gear::stream>();
        begin_op<Gear::stream>(pc);
    } else if (gear_ == Gear::mixed) {
        begin_op<Gear::mixed>(pc);
    } else if (gear_ != Gear::off) {
        unresolved_ = pc;
    }
}

/// Ends the open op, in any gear, and charges all time that is the top frame's.
inline void Recorder::settle() {
    if (gear_ == Gear::timed) {
        end_op<Gear::timed>();
        totals_->mark(last_ - origin_);
    } else if (gear_ == Gear::stream) {
        end_op<Gear::stream>();
    } else if (gear_ == Gear::calls) {
        const Nanoseconds time = lap();
        if (!frames_.empty()) {
            totals_->charge(site_->function->entry, time);
        }
        totals_->mark(last_ - origin_);
    }
    op_is_open_ = false;
}

inline void Recorder::push(FrameKey frame, Function& function, Entry entry) {
    settle();
    if (gear_ != Gear::off) {
        if (unresolved_) {
            resolve_location();
        }
        if (!function.prepared) [[unlikely]] {
            define(function);
        }
        const Site* from = frames_.empty() ? nullptr : site_;
        if (totals_) {
            totals_->enter(function, from, entry);
        } else {
            emitter_->enter(function, from, entry);
        }
    }
    frames_.emplace_back(Frame{frame, &function, site_});
    site_ = &function.entry;
    unresolved_ = nullptr;
}

inline void Recorder::pop() {
    if (totals_) {
        totals_->leave();
    } else if (gear_ != Gear::off) {
        emitter_->leave();
    }
    site_ = frames_.back().callers_site;
    unresolved_ = nullptr;
    frames_.pop_back();
}

inline void Recorder::unwind_to(std::size_t depth) {
    if (depth >= frames_.size()) {
        return;
    }
    if (depth <= level_depth_) [[unlikely]] {
        unwind_through_levels(depth);
        return;
    }
    settle();
    do {
        pop();
    } while (frames_.size() > depth);
}

} // namespace opscope
