// Calls and returns that have been seen before, done so that a stub need save almost no register.
//
// A host's file of quick call-outs includes this first, so that all of it is compiled to use no
// vector register. Its functions may call only one another, since any other callee might use one.
#pragma once

// A sanitizer adds calls, and so does a compiler that inlines nothing.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__clang__) &&                         \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#pragma GCC target("general-regs-only")
#define OPSCOPE_QUICK_CALL_OUT [[gnu::no_caller_saved_registers, gnu::flatten]]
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

// The cursor has a frame only while the plan is the session's, and loses it soon after mail comes.
// A sample that came in that moment is the last op's, and `let_stubs_go_on` would drop it as ours.
template <Plan P>
inline bool Tracker::try_enter(FrameKey caller, FrameKey key, Pc pc, unsigned opcode) {
    const Cursor& cursor = *thread_cursor;
    if (caller == 0 || cursor.frame.load(std::memory_order_relaxed) != caller) {
        return false;
    }
    Tracker& self = *cursor.tracker;
    Totals& totals = self.recorder_.meter().totals();
    FrameStack& frames = self.recorder_.frames();
    if ((P.samples && self.recorder_.needs_poll()) || self.calls_.empty() ||
        !self.frames_.has_room() || !frames.has_room() || !totals.has_room()) {
        return false;
    }
    Junction* from = self.at();
    const KnownCall& call = self.known_call(from, pc, totals.node());
    if (call.from != from || call.pc != pc || call.opcode != opcode ||
        call.route.parent != totals.node()) {
        return false;
    }
    self.frames_.push<true>() = {key, call.routine, from, 0};
    frames.set_site(*from->site);
    frames.push<true>(key, *call.routine->function);
    totals.open_call<true>(call.route, call.entry);
    if (call.escapes && self.frames_.under_top().ops_at_return != totals.ops()) {
        ++Totals::record_of(*from->site).escapes;
    }
    ++*call.count;
    totals.node_cost().ops += call.ops;
    if constexpr (P.samples) {
        totals.note_node();
    }
    self.move_to(call.to);
    self.let_stubs_go_on<P>(key);
    return true;
}

template <Plan P>
inline void Tracker::leave_quickly() {
    Tracker& self = *thread_cursor->tracker;
    Totals& totals = self.recorder_.meter().totals();
    const std::uint64_t ops = totals.ops();
    totals.close_call();
    if constexpr (P.samples) {
        totals.note_node();
    }
    self.recorder_.frames().pop();
    self.move_to(self.frames_.top().callers_junction);
    self.frames_.pop();
    self.frames_.top().ops_at_return = ops;
    self.let_stubs_go_on<P>(self.top_key());
}

template <Plan P>
inline bool Tracker::try_leave(FrameKey key, Pc pc, unsigned opcode) {
    const Cursor& cursor = *thread_cursor;
    if (cursor.frame.load(std::memory_order_relaxed) != key) {
        return false;
    }
    Tracker& self = *cursor.tracker;
    Totals& totals = self.recorder_.meter().totals();
    FrameStack& frames = self.recorder_.frames();
    const Step* step = self.at()->find(pc, opcode);
    if ((P.samples && self.recorder_.needs_poll()) || !step ||
        frames.depth() - 1 <= self.recorder_.levels_floor() || frames.depth() <= self.floor_) {
        return false;
    }
    ++*step->count;
    totals.node_cost().ops += step->ops;
    leave_quickly<P>();
    return true;
}

} // namespace opscope
