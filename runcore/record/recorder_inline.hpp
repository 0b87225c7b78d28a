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

template <Plan P, bool IsShown>
inline void Recorder::open_op(Site& site) {
    frames_.set_site(site);
    if constexpr (P.samples) {
        if constexpr (!IsShown) {
            meter_.show_running<P>(&site);
        }
        // A sample that came since the last op ended fell in the profiler's own code.
        if (needs_poll()) [[unlikely]] {
            drop_sample();
        }
    }
    meter_.open_op();
}

template <Plan P>
inline void Recorder::begin_usual_op() {
    Site& next = *site().usual_next;
    meter_.count_usual<P>(next);
    open_op<P, true>(next);
}

template <Plan P>
inline bool Recorder::try_begin_op(Pc pc) {
    if (is_usual(pc)) [[likely]] {
        begin_usual_op<P>();
        return true;
    }
    Site* next = SiteCache::predict(site(), pc);
    if (!next || !meter_.try_count<P>(site(), *next)) [[unlikely]] {
        return false;
    }
    open_op<P>(*next);
    return true;
}

template <Plan P>
inline void Recorder::begin_op([[maybe_unused]] Pc pc) {
    if constexpr (P.counts_ops) {
        if (!try_begin_op<P>(pc)) [[unlikely]] {
            open_op<P>(count_rare_op(pc));
        }
    } else if constexpr (P.is_on()) {
        locate(pc);
    }
}

template <Plan P>
inline bool Recorder::try_step([[maybe_unused]] Pc pc) {
    if constexpr (P.counts_ops) {
        if (is_quiet_in<P>() && is_inline_in<P>()) [[likely]] {
            end_op<P>();
            return try_begin_op<P>(pc);
        }
    }
    return false;
}

template <Plan P>
inline void Recorder::enter(Function& function, const Site* from, Entry entry) {
    if (!function.prepared) [[unlikely]] {
        define(function);
    }
    meter_.enter<P>(function, from, entry);
}

template <Plan P>
inline void Recorder::push(FrameKey frame, Function& function, Entry entry) {
    meter_.settle<P>(site());
    if (P.is_any ? !is_in<plans::off>() : P.is_on()) {
        if (frames_.pending_pc()) {
            look_up_pending_pc();
        }
        enter<P>(function, frames_.calling_site(), entry);
    }
    frames_.push(frame, function);
}

template <Plan P>
inline void Recorder::drop_frame() {
    meter_.leave<P>();
    frames_.pop();
}

template <Plan P>
inline void Recorder::pop() {
    if (frames_.depth() - 1 <= levels_.floor()) [[unlikely]] {
        return unwind_through_levels(frames_.depth() - 1);
    }
    meter_.settle<P>(site());
    drop_frame<P>();
}

} // namespace opscope
