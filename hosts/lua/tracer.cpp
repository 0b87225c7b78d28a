#include "hosts/lua/tracer.hpp"

#include "hosts/lua/natives.hpp"

namespace opscope::lua {

/// Adds our own record of a frame that the recorder has just pushed.
inline void Tracer::note_push(const Call& call, const Call& place, bool nested) {
    const Proto& proto = call.proto();
    const std::uintptr_t body = word(proto.first_seen() + 1);
    const unsigned special_ops = calling_ops | fallback | (nested ? returns : 0);
    frames_.push() = {.call = &place,
                      .last = std::max(call.pc(), proto.code),
                      .body = body,
                      .body_size = static_cast<std::uint32_t>(word(proto.code + proto.size) - body),
                      .special_ops = static_cast<std::uint16_t>(special_ops),
                      .nested = nested,
                      .proto = &proto};
}

template <Plan P>
inline void Tracer::pop() {
    recorder_.pop<P>();
    frames_.pop();
}

Tracer::Activation Tracer::activation_at(std::size_t depth) const {
    const Frame& frame = frames_.at(depth);
    return {frame.call, frame.proto, frame.last};
}

void Tracer::pop_to(std::size_t depth) {
    if (depth < frames_.depth()) {
        recorder_.unwind_to(depth);
        frames_.pop_to(depth);
    }
}

void Tracer::push_resumed(Fiber& fiber, std::span<const Resumed> frames) {
    snapshot_.start_above(recorder_.depth());
    for (const auto& [call, last, is_nested] : frames) {
        snapshot_.add_callee({.key = word(call),
                              .function = &functions_.of(fiber, *call),
                              .pc = last,
                              .code = call,
                              .is_nested = is_nested});
    }
    match_stack(recorder_, snapshot_, [&](const StackSnapshot::Frame& frame) {
        const Call& call = *static_cast<const Call*>(frame.code);
        note_push(call, call, frame.is_nested);
        top().last = static_cast<const Instruction*>(frame.pc);
        resume_native(fiber, call);
    });
    // The frame's next op must pair with its last.
    if (top().last && recorder_.plan().counts_ops && !recorder_.site().is_in_native()) {
        recorder_.locate(nullptr);
        recorder_.move_to(recorder_.site_at(top().last));
    }
}

/// `call` begins, and will run in `place`.
template <Plan P>
inline void Tracer::start(Fiber& fiber, const Call& call, const Call& place) {
    Call* caller = lua_call_from(place.previous());
    if (!caller || caller != top().call) [[unlikely]] {
        if (caller && top().call == &place && frames_.under_top().call == caller &&
            can_pop(frames_.depth())) {
            pop<P>(); // It has ended unseen, by a tail call or a return to C.
        } else {
            return_to_caller(fiber, caller);
        }
    }
    if (P.times_calls && caller) {
        recorder_.locate(caller->pc());
    }
    Function& function = functions_.of(fiber, call);
    if (is_called_from_c(place)) [[unlikely]] {
        recorder_.push_nested(word(&place), function);
        note_push(call, place, true);
    } else {
        recorder_.push<P>(word(&place), function);
        note_push(call, place, false);
    }
}

template <Plan P>
void Tracer::on_lua_call(Fiber& fiber, int event) {
    if (event == LUA_HOOKCOUNT) [[unlikely]] { // It came in place of a return: see stack_limit.hpp.
        fiber.hook_mask = LUA_MASKCALL | LUA_MASKRET;
        return_to(fiber, fiber.call);
        return;
    }
    // The old VM moves a tail call into its caller's place only after the event.
    const Call& call = *fiber.call;
    start<P>(fiber, call, event == LUA_HOOKTAILCALL && !has_new_vm ? *call.previous() : call);
}

/// The fiber's top call, of Lua or of C, returns.
template <Plan P>
void Tracer::finish(Fiber& fiber) {
    Call* call = lua_call_from(fiber.call);
    if (!call || call != top().call) [[unlikely]] {
        return_to(fiber, call);
    }
    if (call == fiber.call && can_pop(frames_.depth())) {
        pop<P>();
    } else if (call == fiber.call) {
        return_to(fiber, lua_call_from(call->previous()));
    }
}

void Tracer::on_return_to_c(Fiber& fiber) {
    if (fiber.call->is_lua()) {
        finish<any_plan>(fiber);
        // It may have been a `__close` method that ran inside its caller's return.
        if (frames_.empty() || !is_any(top().last, returns | tail_call)) {
            fiber.hook_mask = fiber.hook_mask & ~LUA_MASKRET;
        }
    }
}

/// For a call that is at its first op: a loop can lead there too.
inline bool Tracer::is_new_activation(Fiber& fiber, const Call& call) {
    if (top().call == &call) {
        return top().proto != &call.proto() || !jumps_to(top().last, call.pc());
    }
    const Call* caller = lua_call_from(call.previous());
    return (caller && caller == top().call) || !has_jumped_to(fiber, call.pc());
}

/// The op is not simply a later one of the top frame.
template <Plan P>
void Tracer::arrive(Fiber& fiber) {
    Call& call = *fiber.call;
    const Instruction* pc = call.pc();
    if (frames_.under_top().call == &call && frames_.under_top().goes_on_at(pc) &&
        can_pop(frames_.depth())) {
        pop<P>();
    } else if (pc == call.proto().first_seen() && is_new_activation(fiber, call)) {
        start<P>(fiber, call, call);
        if (pc != top().proto->code) {
            pass<P>(top().proto->code);
        }
        top().last = nullptr;
    } else {
        carry_on(fiber);
    }
    run<P>(fiber, pc);
}

/// Ends the last op, and counts one that the VM ran unseen.
template <Plan P>
void Tracer::pass(const Instruction* pc) {
    recorder_.end_op<P>();
    recorder_.begin_op<P>(pc);
    recorder_.end_unseen_op<P>();
}

/// What `run_slow_path` does, as far as that takes no call.
template <Plan P>
void Tracer::run(Fiber& fiber, const Instruction* pc) {
    if (!recorder_.is_inline_in<P>()) [[unlikely]] {
        return run_slow_path<P>(fiber, pc);
    }
    recorder_.end_op<P>();
    if (top().last && ran_next_unseen(top().last, pc)) {
        if (!recorder_.try_begin_op<P>(top().last + 1)) [[unlikely]] {
            return run_slow_path<P>(fiber, pc);
        }
        recorder_.end_unseen_op<P>();
    }
    if (!recorder_.try_begin_op<P>(pc)) [[unlikely]] {
        top().last = nullptr;
        return run_slow_path<P>(fiber, pc);
    }
    follow_up<P>(fiber, pc);
}

template <Plan P>
void Tracer::run_slow_path(Fiber& fiber, const Instruction* pc) {
    if (top().last && ran_next_unseen(top().last, pc)) {
        pass<P>(top().last + 1);
    }
    recorder_.end_op<P>();
    recorder_.begin_op<P>(pc);
    follow_up<P>(fiber, pc);
}

// The op after an inert one is sure to start, so it is counted here and Lua need not call the hook
// for it. That stops at an op that the recorder does not expect, and at a call, whose callee is not
// in its register yet.
template <Plan P>
void Tracer::run_ahead(Fiber& fiber, const Instruction* pc) {
    int countdown = 1;
    for (; is_any(pc, inert) && recorder_.is_usual(pc + 1) && !is_any(pc + 1, calling_ops);
         ++pc, ++countdown) {
        recorder_.begin_usual_op<P>();
    }
    fiber.hook_countdown = countdown;
    top().last = pc;
    if (is_any(pc, top().special_ops)) [[unlikely]] {
        handle_special_op<P>(fiber, pc);
    }
}

template <Plan P>
void Tracer::handle_special_op(Fiber& fiber, const Instruction* pc) {
    const Call& call = *fiber.call;
    if (is_any(pc, start_iterating)) {
        recorder_.end_op<P>();
        recorder_.begin_op<P>(top().last = jump_target(pc));
    }
    const bool calls = is_any(pc, calling_ops);
    if (const NativeKey key = P.names_natives() && calls ? native_key(callee_of(call, pc)) : 0) {
        recorder_.call_native(key, [&] { return native_name(fiber, key, call, pc); });
    }
    if (is_any(pc, fallback)) {
        recorder_.escape();
    } else if (P.times_ops && calls && is_yield(callee_of(call, pc)) && &fiber != &main_fiber()) {
        leave(fiber); // At once: if C code resumes it, the next event may come much later.
    } else if (P.times_ops && is_any(pc, returns | tail_call) && top().nested) {
        fiber.hook_mask = fiber.hook_mask | LUA_MASKRET;
    }
}

void Tracer::on_c_call(Fiber& fiber) {
    const Call& native = *fiber.call;
    if (const NativeKey key = native_called_by(fiber, *native.previous())) {
        if (native.previous() != top().call) {
            return_to(fiber, native.previous());
        }
        recorder_.leave_native(); // An error may have ended one unseen.
        recorder_.locate(native.previous()->pc());
        recorder_.call_native(key, [&] { return native_name(fiber, native); });
    }
    if (is_yield(*native.function)) {
        leave(fiber);
    }
}

#define INSTANTIATE_OP_HOOK(P)                                                                     \
    template void Tracer::handle_special_op<P>(Fiber&, const Instruction*);                        \
    template void Tracer::arrive<P>(Fiber&);                                                       \
    template void Tracer::run<P>(Fiber&, const Instruction*);                                      \
    template void Tracer::run_ahead<P>(Fiber&, const Instruction*);
#define INSTANTIATE_CALL_HOOK(P)                                                                   \
    template void Tracer::finish<P>(Fiber&);                                                       \
    template void Tracer::on_lua_call<P>(Fiber&, int);
OPSCOPE_EACH_OP_HOOK_PLAN(INSTANTIATE_OP_HOOK)
OPSCOPE_EACH_CALL_HOOK_PLAN(INSTANTIATE_CALL_HOOK)

} // namespace opscope::lua
