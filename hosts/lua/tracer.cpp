#include "hosts/lua/tracer.hpp"

#include "hosts/lua/fibers.hpp"

namespace opscope::lua {
namespace {

/// A fiber with no more frames than this is not parked: a resume reads them from the VM again.
constexpr std::size_t shallow = 16;

/// Whether `pc` can be the next op that a hook sees after `last`, by a jump.
bool jumps_to(const Instruction* last, const Instruction* pc) {
    const Instruction* jumper = is_any(last, test) ? last + 1 : last;
    return is_any(jumper, jump) && jump_target(jumper) == pc;
}

/// Whether the op at `last` ran the one after it by itself, given that the next seen is at `pc`.
bool ran_next_unseen(const Instruction* last, const Instruction* pc) {
    return pc != last + 1 && is_any(last, pc == last + 2 ? iterate : iterate | test);
}

/// Whether C code made the call in `place`, and not a call op: a metamethod counts as such.
bool is_called_from_c(const Call& place) {
    const Call& caller = *place.previous;
    return !caller.is_lua_and_not_hooked() || !is_any(caller.pc(), Family::call);
}

const Instruction* current_op(const Call& call) {
    return std::max(call.pc(), call.proto().code);
}

} // namespace

/// Adds our own record of a frame that the recorder has just pushed.
inline void Tracer::note_push(Fiber& fiber, const Call& call, const Call& place, bool nested) {
    const Proto& proto = call.proto();
    const std::uintptr_t body = word(proto.first_seen() + 1);
    const unsigned special_ops = start_iterating | fallback | (nested ? returns | tail_call : 0) |
                                 (&fiber == &main_ ? 0 : Family::call | tail_call);
    const auto fiber_base =
        top().fiber == &fiber ? top().fiber_base : static_cast<std::uint32_t>(frames_.depth());
    frames_.push() = {.call = &place,
                      .last = current_op(call),
                      .body = body,
                      .body_size = static_cast<std::uint32_t>(word(proto.code + proto.size) - body),
                      .special_ops = static_cast<std::uint16_t>(special_ops),
                      .nested = nested,
                      .proto = &proto,
                      .fiber = &fiber,
                      .fiber_base = fiber_base};
}

template <Plan P>
inline void Tracer::pop() {
    recorder_.pop<P>();
    frames_.pop();
}

void Tracer::unwind_to(std::size_t depth) {
    if (depth < frames_.depth()) {
        recorder_.unwind_to(depth);
        frames_.pop_to(depth);
    }
}

void Tracer::suspend_top_fiber() {
    const std::size_t base = top().fiber_base;
    std::size_t depth = frames_.depth();
    while (depth > base && frames_.at(depth).parked == 0) {
        --depth;
    }
    if (depth > base || frames_.depth() - base > shallow) {
        ParkedFrames& parked = parked_[top().fiber];
        parked.pop_to(depth > base ? frames_.at(depth).parked : 0);
        if (depth > base) {
            parked[parked.size()].last = frames_.at(depth).last;
        }
        for (; depth < frames_.depth(); ++depth) {
            const Frame& frame = frames_.at(depth + 1);
            parked.push({frame.call, frame.proto, &recorder_.function_in(depth), frame.last});
        }
    } else if (!parked_.empty()) {
        parked_.erase(top().fiber);
    }
    unwind_to(base);
}

void Tracer::leave(const Fiber& fiber) {
    std::size_t depth = frames_.depth();
    while (depth > 0 && frames_.at(depth).fiber != &fiber) {
        depth = frames_.at(depth).fiber_base;
    }
    while (depth > 0 && frames_.depth() >= depth) {
        suspend_top_fiber();
    }
}

void Tracer::forget(const Fiber& fiber) {
    leave(fiber);
    parked_.erase(&fiber);
}

void Tracer::forget_all() {
    unwind_to(0);
    parked_ = {};
}

/// Leaves on top the frames of `fiber`, or if it has none, those of the fiber that resumed it.
void Tracer::switch_to(Fiber& fiber) {
    while (!frames_.empty() && top().fiber != &fiber &&
           (&fiber == &main_ || !top().fiber->is_active())) {
        suspend_top_fiber();
    }
    const std::size_t depth = frames_.depth();
    if (depth == 0 && &fiber != &main_) {
        for (Fiber* resumer : resume_chain(main_, fiber)) {
            if (resumer != &fiber) {
                resume_frames(*resumer, lua_call_from(resumer->call));
            }
        }
    } else if (depth > 0 && top().fiber != &fiber && recorder_.plan().times_calls &&
               lua_call_from(top().fiber->call) == top().call) {
        recorder_.locate(top().call->pc());
    }
}

/// Adds `call` to the snapshot. The first frame of a fiber is nested in the op that resumes it.
void Tracer::add_resumed(Fiber& fiber, const Call& call) {
    const bool is_first = snapshot_.depth() == snapshot_.base() && top().fiber != &fiber;
    snapshot_.add_callee({.key = word(&call),
                          .function = &functions_.of(fiber, call),
                          .pc = current_op(call),
                          .code = &call,
                          .is_nested = is_first || is_called_from_c(call)});
}

void Tracer::push_resumed(Fiber& fiber) {
    match_stack(recorder_, snapshot_, [&](const StackSnapshot::Frame& frame) {
        const Call& call = *static_cast<const Call*>(frame.code);
        note_push(fiber, call, call, frame.is_nested);
    });
}

/// Pushes the frames of a fiber that has none, up to `newest`.
void Tracer::resume_frames(Fiber& fiber, Call* newest) {
    if (!newest) {
        return;
    }
    snapshot_.start_above(recorder_.depth());
    for (Call* call = &fiber.base_call; call != newest;) {
        call = call->next;
        if (call->is_lua()) {
            add_resumed(fiber, *call);
        }
    }
    push_resumed(fiber);
}

/// Pushes the path to `call`, if that is among the fiber's parked frames; otherwise drops them.
/// `from` is the one that the fiber was last seen in, or 0 if it is being resumed.
bool Tracer::return_to_parked(Fiber& fiber, const Call* call, ParkedFrames::Number from) {
    const auto found = parked_.find(&fiber);
    if (found == parked_.end()) {
        return false;
    }
    ParkedFrames& parked = found->second;
    const auto number = call ? parked.find(*call, from == 0 ? parked.size() : from) : 0;
    if (number == 0) {
        parked_.erase(found);
        return false;
    }
    const auto& path = parked.path_to(number);
    snapshot_.start_above(recorder_.depth());
    for (const auto each : path) {
        add_resumed(fiber, *parked[each].call);
    }
    push_resumed(fiber);
    std::size_t depth = frames_.depth() - path.size();
    for (const auto each : path) {
        frames_.at(++depth).parked = each;
    }
    if (number < from && recorder_.plan().counts_ops) {
        // The frame's next op must pair with its last. Only a return into the frame makes that op
        // the recorder's current one, so push its callee and pop it again.
        recorder_.locate(top().last = parked[number].last);
        recorder_.push(word(parked[number + 1].call), *parked[number + 1].function, Entry::resume);
        recorder_.pop<any_plan>();
    }
    return true;
}

/// Makes `call` the top frame; or if it is null, whatever is under the fiber's first. Returns
/// whether it was a frame already.
bool Tracer::return_to(Fiber& fiber, Call* call) {
    if (top().fiber != &fiber) {
        switch_to(fiber);
    }
    ParkedFrames::Number top_parked = 0;
    std::size_t depth = frames_.depth();
    for (; frames_.at(depth).fiber == &fiber; --depth) {
        if (frames_.at(depth).call == call && frames_.at(depth).proto == &call->proto()) {
            unwind_to(depth);
            return true;
        }
        top_parked = std::max(top_parked, frames_.at(depth).parked);
    }
    unwind_to(depth);
    if (!parked_.empty() && return_to_parked(fiber, call, top_parked)) {
        return top_parked > 0;
    }
    resume_frames(fiber, call);
    return false;
}

/// `call` begins, and will run in `place`.
template <Plan P>
inline void Tracer::start(Fiber& fiber, const Call& call, const Call& place) {
    Call* caller = lua_call_from(place.previous);
    if (!caller || caller != top().call) [[unlikely]] {
        return_to(fiber, caller);
    }
    if (P.times_calls && caller) {
        recorder_.locate(caller->pc());
    }
    Function& function = functions_.of(fiber, call);
    if (is_called_from_c(place)) [[unlikely]] {
        recorder_.push_nested(word(&place), function);
        note_push(fiber, call, place, true);
    } else {
        recorder_.push<P>(word(&place), function);
        note_push(fiber, call, place, false);
    }
}

template <Plan P>
void Tracer::on_lua_call(Fiber& fiber, int event) {
    if (event == LUA_HOOKCOUNT) [[unlikely]] { // It came in place of a return: see stack_limit.hpp.
        fiber.hook_mask = LUA_MASKCALL | LUA_MASKRET;
        return_to(fiber, fiber.call);
        return;
    }
    // Lua 5.3 moves a tail call into its caller's place only after the event.
    const Call& call = *fiber.call;
    start<P>(fiber, call, event == LUA_HOOKTAILCALL && !is_5_4 ? *call.previous : call);
}

/// The fiber's top call, of Lua or of C, returns.
template <Plan P>
void Tracer::finish(Fiber& fiber) {
    Call* call = lua_call_from(fiber.call);
    if (!call || call != top().call) [[unlikely]] {
        return_to(fiber, call);
    }
    if (call == fiber.call && top().parked == 0) {
        pop<P>();
    } else if (call == fiber.call) {
        return_to(fiber, lua_call_from(call->previous));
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

/// Whether `call` is the caller of `frame`, and has come to its op by a jump.
bool Tracer::parked_caller_loops(const Frame& frame, const Call& call) {
    const ParkedFrames::Frame& caller = parked_[frame.fiber][frame.parked - 1];
    return caller.call == &call && caller.proto == &call.proto() &&
           jumps_to(caller.last, call.pc());
}

/// For a call that is at its first op: a loop can lead there too.
inline bool Tracer::is_new_activation(const Fiber& fiber, const Call& call) {
    for (std::size_t depth = frames_.depth(); frames_.at(depth).fiber == &fiber; --depth) {
        const Frame& frame = frames_.at(depth);
        if (frame.call == &call) {
            return frame.proto != &call.proto() || !jumps_to(frame.last, call.pc());
        }
        // Only a test's metamethod leaves a frame above one that jumps.
        if (!frame.nested || frame.call == lua_call_from(call.previous)) {
            break;
        }
        if (frame.parked > 1 && parked_caller_loops(frame, call)) {
            return false;
        }
    }
    return true;
}

/// The op is not simply a later one of the top frame.
template <Plan P>
void Tracer::arrive(Fiber& fiber) {
    Call& call = *fiber.call;
    const Instruction* pc = call.pc();
    if (frames_.under_top().call == &call && frames_.under_top().goes_on_at(pc)) {
        pop<P>();
    } else if (pc == call.proto().first_seen() && is_new_activation(fiber, call)) {
        start<P>(fiber, call, call);
        if (pc != top().proto->code) {
            pass<P>(top().proto->code);
        }
        top().last = nullptr;
    } else if (!return_to(fiber, &call)) {
        recorder_.locate(nullptr); // From here on, its ops say where it is.
        top().last = nullptr;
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

// What follows an inert op is sure to start, so Lua need not call the hook for it. Where the
// recorder does not expect it, the hook will see it after all.
template <Plan P>
void Tracer::run_ahead(Fiber& fiber, const Instruction* pc) {
    int countdown = 1;
    for (; is_any(pc, inert) && recorder_.is_usual(pc + 1); ++pc, ++countdown) {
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
    if (is_any(pc, start_iterating)) {
        recorder_.end_op<P>();
        recorder_.begin_op<P>(top().last = jump_target(pc));
    } else if (is_any(pc, fallback)) {
        recorder_.escape();
    } else if (P.times_ops && is_any(pc, call | tail_call) &&
               is_yield(fiber.call->registers()[register_a(*pc)])) {
        leave(fiber); // Now, since C code may resume it next and much later.
    } else if (P.times_ops && is_any(pc, returns | tail_call) && top().nested) {
        fiber.hook_mask = fiber.hook_mask | LUA_MASKRET;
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
