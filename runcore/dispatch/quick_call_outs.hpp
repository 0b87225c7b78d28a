// Calls and returns that have been seen before, done so that a stub need save no vector register.
//
// A host's file of quick call-outs includes this first, so that all of it is compiled to use no
// vector register. Its functions may call only one another, since any other callee might use one.
#pragma once

// A sanitizer adds calls, and so does a compiler that inlines nothing.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__clang__) &&                         \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#pragma GCC target("general-regs-only")
#define OPSCOPE_QUICK_CALL_OUT [[gnu::flatten]]
#define OPSCOPE_HAS_QUICK_CALL_OUTS true
#else
#define OPSCOPE_QUICK_CALL_OUT
#define OPSCOPE_HAS_QUICK_CALL_OUTS false
#endif

#include "runcore/dispatch/stubs.hpp"
#include "runcore/dispatch/tracker.hpp"

namespace opscope {

/// Calls the template `choose` with the plan, if that can have quick call-outs. Otherwise null.
template <class Choose>
QuickCallOut choose_quick_call_out(Plan plan, Choose choose) {
    if (!OPSCOPE_HAS_QUICK_CALL_OUTS || !plan.counts_ops || plan.times_ops) {
        return nullptr;
    }
    return plan.samples ? choose.template operator()<plans::mixed>()
                        : choose.template operator()<plans::count>();
}

/// The same for the one that uses `try_call`, which serves more plans.
inline QuickCallOut choose_quick_call(Plan plan, QuickCallOut call) {
    return OPSCOPE_HAS_QUICK_CALL_OUTS && plan.names_natives() ? call : nullptr;
}

// The cursor has a frame only while the plan is the session's, and loses it soon after mail comes.
// A sample that came in that moment is the last op's, and `let_stubs_go_on` would drop it as ours.
template <Plan P>
inline bool is_at_frame(const Cursor& cursor, FrameKey frame) {
    return cursor.frame.load(std::memory_order_relaxed) == frame &&
           !(P.samples && cursor.mailbox->flags() != 0);
}

// Most frames return before the next sample or other call-out. So these only count, and the
// recorder hears of a frame only if it is still there by then: see `tell_of_frames`.
template <Plan P>
inline bool Tracker::try_enter(FrameKey caller, FrameKey key, Pc pc, unsigned opcode) {
    Cursor& cursor = *thread_cursor;
    if (caller == 0 || !is_at_frame<P>(cursor, caller)) [[unlikely]] {
        return false;
    }
    Tracker& self = *cursor.tracker;
    Junction* from = cursor.at.load(std::memory_order_relaxed);
    const KnownCall& call = self.known_call(from, pc, cursor.node);
    if (call.from != from || call.pc != pc || call.counted.parent != cursor.node ||
        call.opcode != opcode || !self.frames_.has_room()) [[unlikely]] {
        return false;
    }
    if (call.escapes && self.frames_.top().ops_at_return != cursor.emitter->ops_in(*cursor.node))
        [[unlikely]] {
        ++totals::record_of(*from->site()).escapes;
    }
    Frame& frame = self.frames_.push<true>();
    frame.key = key;
    frame.untold = &call;
    cursor.at.store(call.to, std::memory_order_release);
    cursor.emitter->open_counted_call<P.samples>(call.counted);
    cursor.node = &call.counted.child->self;
    cursor.node->ops += call.ops;
    ++*call.count;
    let_stubs_go_on<P>(cursor, key);
    return true;
}

template <class NativeOf>
inline bool Tracker::try_call(FrameKey key, Pc pc, unsigned opcode, NativeOf native_of) {
    Cursor& cursor = *thread_cursor;
    if (cursor.frame.load(std::memory_order_relaxed) != key) [[unlikely]] {
        return false;
    }
    const Step* step = cursor.at.load(std::memory_order_relaxed)->find(pc, opcode);
    if (!step) [[unlikely]] {
        return false;
    }
    Junction* to = step->to;
    if (const NativeKey native = native_of(step->operand)) {
        const KnownNative& known = cursor.tracker->known_native(to, native, cursor.node);
        if (known.plain != to || known.key != native || known.node != cursor.node) [[unlikely]] {
            return false;
        }
        ++known.record->calls;
        cursor.native = known.record;
        to = known.twin;
    }
    cursor.at.store(to, std::memory_order_release);
    ++*step->count;
    cursor.node->ops += step->ops;
    return true;
}

template <Plan P>
inline void Tracker::leave_quickly(Cursor& cursor) {
    Stack<Frame>& frames = cursor.tracker->frames_;
    const KnownCall& call = *frames.top().untold;
    frames.pop();
    Frame& caller = frames.top();
    cursor.at.store(call.from, std::memory_order_release);
    cursor.node = call.counted.parent;
    caller.ops_at_return = cursor.emitter->ops_in(call.counted.child->self);
    cursor.emitter->close_counted_call<P.samples>(call.counted);
    let_stubs_go_on<P>(cursor, caller.key);
}

template <Plan P>
inline bool Tracker::try_leave(FrameKey key, Pc pc, unsigned opcode) {
    Cursor& cursor = *thread_cursor;
    if (!is_at_frame<P>(cursor, key) || !cursor.tracker->frames_.top().untold) [[unlikely]] {
        return false;
    }
    const Step* step = cursor.at.load(std::memory_order_relaxed)->find(pc, opcode);
    if (!step) [[unlikely]] {
        return false;
    }
    ++*step->count;
    cursor.node->ops += step->ops;
    leave_quickly<P>(cursor);
    return true;
}

} // namespace opscope
