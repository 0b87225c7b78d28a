#include "hosts/lua/tracer.hpp"

#include "hosts/lua/fibers.hpp"

namespace opscope::lua {
namespace {

/// Whether `pc` can be the next op that a hook sees after `last`, by a jump.
bool jumps_to(const Instruction* last, const Instruction* pc) {
    const Instruction* jumper = is_any(last, test) ? last + 1 : last;
    return is_any(jumper, jump) && jump_target(jumper) == pc;
}

/// Whether the op at `last` ran the one after it by itself, given that the next seen is at `pc`.
bool ran_next_unseen(const Instruction* last, const Instruction* pc) {
    return pc != last + 1 && is_any(last, pc == last + 2 ? iterate : iterate | test);
}

} // namespace

inline void Tracer::push(Fiber& fiber, const Call& call, const Call& place, Entry entry) {
    const Call& caller = *place.previous;
    const bool nested = !caller.is_lua() || !is_any(caller.pc(), Family::call);
    Function& function = functions_.of(fiber, call);
    if (nested) [[unlikely]] {
        recorder_.push_nested(word(&place), function, entry);
    } else {
        recorder_.push(word(&place), function, entry);
    }
    below_.push_back(top_);
    if (top_.fiber != &fiber) {
        top_.fiber = &fiber;
        top_.fiber_base = depth() - 1;
    }
    const Proto& proto = call.proto();
    top_.call = &place;
    top_.last = std::max(call.pc(), proto.code);
    top_.body = word(proto.first_seen() + 1);
    top_.body_size = word(proto.code + proto.size) - top_.body;
    top_.watched = start_iterating | fallback | (nested ? returns | tail_call : 0) |
                   (&fiber == &main_ ? 0 : Family::call | tail_call);
    top_.nested = nested;
    top_.proto = &proto;
}

inline void Tracer::pop() {
    recorder_.unwind_to(depth() - 1);
    top_ = below_.back();
    below_.pop_back();
}

void Tracer::unwind_to(std::size_t depth) {
    if (depth < below_.size()) {
        recorder_.unwind_to(depth);
        top_ = below_[depth];
        below_.resize(depth);
    }
}

void Tracer::leave(const Fiber& fiber) {
    for (std::size_t top = depth(); top > 0; top = at(top).fiber_base) {
        if (at(top).fiber == &fiber) {
            return unwind_to(at(top).fiber_base);
        }
    }
}

/// Leaves on top the frames of `fiber`, or if it has none, those of the fiber that resumed it.
void Tracer::switch_to(Fiber& fiber) {
    std::size_t top = depth();
    while (top > 0 && at(top).fiber != &fiber &&
           (&fiber == &main_ || !at(top).fiber->is_active())) {
        top = at(top).fiber_base;
    }
    unwind_to(top);
    if (top == 0 && &fiber != &main_) {
        for (Fiber* resumer : resume_chain(main_, fiber)) {
            if (resumer != &fiber) {
                resume_frames(*resumer, lua_call_from(resumer->call));
            }
        }
    } else if (top > 0 && top_.fiber != &fiber && recorder_.gear() == Gear::calls &&
               lua_call_from(top_.fiber->call) == top_.call) {
        recorder_.locate(top_.call->pc());
    }
}

/// Pushes the frames of a fiber that has none, up to `top`.
void Tracer::resume_frames(Fiber& fiber, Call* top) {
    for (Call* call = &fiber.base_call; top && call != top;) {
        call = call->next;
        if (call->is_lua()) {
            push(fiber, *call, *call, Entry::resume);
            recorder_.locate(top_.last);
        }
    }
}

/// Makes `call` the top frame; or if it is null, whatever is under the fiber's first. Returns
/// whether it was a frame already.
bool Tracer::return_to(Fiber& fiber, Call* call) {
    if (top_.fiber != &fiber) {
        switch_to(fiber);
    }
    std::size_t top = depth();
    for (; at(top).fiber == &fiber; --top) {
        if (at(top).call == call && at(top).proto == &call->proto()) {
            unwind_to(top);
            return true;
        }
    }
    unwind_to(top);
    resume_frames(fiber, call);
    return false;
}

/// `call` begins, and will run in `place`.
void Tracer::start(Fiber& fiber, const Call& call, const Call& place) {
    Call* caller = lua_call_from(place.previous);
    if (!caller || caller != top_.call) [[unlikely]] {
        return_to(fiber, caller);
    }
    if (caller && recorder_.gear() == Gear::calls) {
        recorder_.locate(caller->pc());
    }
    push(fiber, call, place, Entry::start);
}

/// The fiber's top call, of Lua or of C, returns.
void Tracer::finish(Fiber& fiber) {
    Call* call = lua_call_from(fiber.call);
    if (!call || call != top_.call) [[unlikely]] {
        return_to(fiber, call);
    }
    if (call == fiber.call) {
        pop();
    }
}

void Tracer::on_return_to_c(Fiber& fiber) {
    if (fiber.call->is_lua()) {
        finish(fiber);
        // It may have been a `__close` method that ran inside its caller's return.
        if (depth() == 0 || !is_any(top_.last, returns | tail_call)) {
            fiber.hook_mask = fiber.hook_mask & ~LUA_MASKRET;
        }
    }
}

/// For a call that is at its first op: a loop can lead there too.
inline bool Tracer::is_new_activation(const Fiber& fiber, const Call& call) const {
    for (std::size_t top = depth(); at(top).fiber == &fiber; --top) {
        const Frame& frame = at(top);
        if (frame.call == &call) {
            return frame.proto != &call.proto() || !jumps_to(frame.last, call.pc());
        }
        // Only a test's metamethod leaves a frame above one that jumps.
        if (!frame.nested || frame.call == lua_call_from(call.previous)) {
            break;
        }
    }
    return true;
}

/// The op is not simply a later one of the top frame.
template <Gear G>
void Tracer::arrive(Fiber& fiber) {
    Call& call = *fiber.call;
    const Instruction* pc = call.pc();
    if (depth() > 0 && below_.back().call == &call && below_.back().goes_on_at(pc)) {
        pop();
    } else if (pc == call.proto().first_seen() && is_new_activation(fiber, call)) {
        start(fiber, call, call);
        if (pc != top_.proto->code) {
            recorder_.pass<G>(top_.proto->code);
        }
        top_.last = nullptr;
    } else if (!return_to(fiber, &call)) {
        top_.last = nullptr;
    }
    run<G>(fiber, pc);
}

template <Gear G>
void Tracer::run(Fiber& fiber, const Instruction* pc) {
    if (top_.last && ran_next_unseen(top_.last, pc)) {
        recorder_.pass<G>(top_.last + 1);
    }
    if constexpr (G == Gear::count) {
        // What follows an inert op is sure to start, so Lua need not call the hook for it.
        const Instruction* first = pc;
        for (; is_any(pc, inert); ++pc) {
            recorder_.begin_op<G>(pc);
        }
        fiber.hook_countdown = static_cast<int>(pc - first) + 1;
    }
    top_.last = pc;
    recorder_.end_op<G>();
    recorder_.begin_op<G>(pc);
    if (is_any(pc, top_.watched)) [[unlikely]] {
        watch<G>(fiber, pc);
    }
}

template <Gear G>
void Tracer::watch(Fiber& fiber, const Instruction* pc) {
    if (is_any(pc, start_iterating)) {
        recorder_.end_op<G>();
        recorder_.begin_op<G>(top_.last = jump_target(pc));
    } else if (is_any(pc, fallback)) {
        recorder_.escape();
    } else if (G != Gear::count && is_any(pc, call | tail_call) &&
               is_yield(fiber.call->registers()[register_a(*pc)])) {
        leave(fiber); // Now, since C code may resume it next and much later.
    } else if (G != Gear::count && is_any(pc, returns | tail_call) && top_.nested) {
        fiber.hook_mask = fiber.hook_mask | LUA_MASKRET;
    }
}

template void Tracer::arrive<Gear::stream>(Fiber&);
template void Tracer::arrive<Gear::timed>(Fiber&);
template void Tracer::arrive<Gear::count>(Fiber&);
template void Tracer::run<Gear::stream>(Fiber&, const Instruction*);
template void Tracer::run<Gear::timed>(Fiber&, const Instruction*);
template void Tracer::run<Gear::count>(Fiber&, const Instruction*);

} // namespace opscope::lua
