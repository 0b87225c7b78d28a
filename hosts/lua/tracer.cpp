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
    return pc != last + 1 && (is_any(last, iterate) || (is_any(last, test) && pc != last + 2));
}

} // namespace

inline void Tracer::top_changed() {
    expected_ = nullptr;
    if (frames_.empty()) {
        return;
    }
    const Frame& top = frames_.back();
    last_ = top.last;
    watched_ = test | iterate | start_iterating | fallback |
               (top.nested ? returns | tail_call : 0) |
               (top.fiber == &main_ ? 0 : call | tail_call);
}

inline void Tracer::push(Fiber& fiber, const Call& call, const Call& place, Entry entry) {
    const Call& caller = *place.previous;
    const bool nested = !caller.is_lua() || !is_any(caller.pc(), Family::call) || frames_.empty();
    auto fiber_base = static_cast<std::uint32_t>(frames_.size());
    if (!frames_.empty()) {
        frames_.back().last = last_;
        fiber_base = frames_.back().fiber == &fiber ? frames_.back().fiber_base : fiber_base;
    }
    Function& function = functions_.of(fiber, call);
    if (nested) {
        recorder_.push_nested(word(&place), function, entry);
    } else {
        recorder_.push(word(&place), function, entry);
    }
    frames_.push_back({&place, &call.proto(), &fiber, call.pc(), fiber_base, nested});
    top_changed();
}

void Tracer::unwind_to(std::size_t depth) {
    if (depth < frames_.size()) {
        recorder_.unwind_to(depth);
        frames_.resize(depth, boost::container::default_init);
        top_changed();
    }
}

void Tracer::leave(const Fiber& fiber) {
    for (std::size_t depth = frames_.size(); depth > 0; depth = frames_[depth - 1].fiber_base) {
        if (frames_[depth - 1].fiber == &fiber) {
            return unwind_to(frames_[depth - 1].fiber_base);
        }
    }
}

/// Leaves on top the frames of `fiber`, or if it has none, those of the fiber that resumed it.
void Tracer::switch_to(Fiber& fiber) {
    std::size_t depth = frames_.size();
    while (depth > 0 && frames_[depth - 1].fiber != &fiber &&
           (&fiber == &main_ || !frames_[depth - 1].fiber->is_active())) {
        depth = frames_[depth - 1].fiber_base;
    }
    unwind_to(depth);
    if (depth == 0 && &fiber != &main_) {
        for (Fiber* resumer : resume_chain(main_, fiber)) {
            if (resumer != &fiber) {
                resume_frames(*resumer, lua_call_from(resumer->call));
            }
        }
    }
}

/// Pushes the frames of a fiber that has none, up to `top`.
void Tracer::resume_frames(Fiber& fiber, Call* top) {
    for (Call* call = &fiber.base_call; top && call != top;) {
        call = call->next;
        if (call->is_lua()) {
            push(fiber, *call, *call, Entry::resume);
            recorder_.locate(std::max(call->pc(), call->proto().code));
        }
    }
}

/// Makes `call` the top frame; or if it is null, whatever is under the fiber's first. Returns
/// whether it was a frame already.
bool Tracer::return_to(Fiber& fiber, Call* call) {
    if (frames_.empty() || frames_.back().fiber != &fiber) {
        switch_to(fiber);
    }
    std::size_t depth = frames_.size();
    for (; depth > 0 && frames_[depth - 1].fiber == &fiber; --depth) {
        if (frames_[depth - 1].call == call && frames_[depth - 1].proto == &call->proto()) {
            unwind_to(depth);
            return true;
        }
    }
    unwind_to(depth);
    resume_frames(fiber, call);
    return false;
}

/// `call` begins, and will run in `place`.
inline void Tracer::start(Fiber& fiber, const Call& call, const Call& place) {
    Call* caller = lua_call_from(place.previous);
    if (!is_top(caller)) {
        return_to(fiber, caller);
    }
    if (caller && recorder_.gear() == Gear::calls) {
        recorder_.locate(caller->pc());
    }
    push(fiber, call, place, Entry::start);
}

/// For a call that is at its first op: a loop can lead there too.
inline bool Tracer::is_new_activation(const Fiber& fiber, const Call& call) const {
    for (std::size_t depth = frames_.size(); depth > 0; --depth) {
        const Frame& frame = frames_[depth - 1];
        if (frame.call == &call) {
            return frame.proto != &call.proto() ||
                   !jumps_to(depth == frames_.size() ? last_ : frame.last, call.pc());
        }
        // Only a test's metamethod leaves a frame above one that jumps.
        if (frame.fiber != &fiber || !frame.nested || frame.call == lua_call_from(call.previous)) {
            break;
        }
    }
    return true;
}

template <Gear G>
void Tracer::arrive(Fiber& fiber) {
    Call& call = *fiber.call;
    const Instruction* pc = call.pc();
    const Proto& proto = call.proto();
    if (pc == proto.first_seen() && is_new_activation(fiber, call)) {
        start(fiber, call, call);
        if (pc != proto.code) {
            recorder_.pass<G>(proto.code);
        }
    } else {
        if (!is_top(&call) || frames_.back().proto != &proto) {
            last_ = return_to(fiber, &call) ? last_ : nullptr;
        }
        if (last_ && ran_next_unseen(last_, pc)) {
            recorder_.pass<G>(last_ + 1);
        }
    }
    expected_ = &call;
    body_ = word(proto.first_seen() + 1);
    body_size_ = word(proto.code + proto.size) - body_;
    run<G>(fiber, pc);
}

inline bool Tracer::is_yield(const Value& callee) const {
    return callee.is_light_function() && callee.function == yield_;
}

template <Gear G>
void Tracer::watch_rare(Fiber& fiber, const Instruction* pc) {
    if (is_any(pc, start_iterating)) {
        run<G>(fiber, jump_target(pc));
    } else if (is_any(pc, fallback)) {
        recorder_.escape();
    } else if (is_any(pc, call | tail_call) && is_yield(fiber.call->registers()[register_a(*pc)])) {
        leave(fiber); // Now, since C code may resume it next and much later.
    } else if (is_any(pc, returns | tail_call) && frames_.back().nested) {
        fiber.hook_mask = fiber.hook_mask | LUA_MASKRET;
    }
}

void Tracer::on_return_to_c(Fiber& fiber) {
    if (fiber.call->is_lua()) {
        return_to(fiber, fiber.call);
        unwind_to(frames_.size() - 1);
        // It may have been a `__close` method that ran inside its caller's return.
        if (frames_.empty() || !is_any(last_, returns | tail_call)) {
            fiber.hook_mask = fiber.hook_mask & ~LUA_MASKRET;
        }
    }
}

void Tracer::on_call(Fiber& fiber, bool is_tail_call) {
    const Call& call = *fiber.call;
    if (call.is_lua()) {
        // Lua 5.3 moves a tail call into its caller's place only after the event.
        start(fiber, call, is_tail_call && !is_5_4 ? *call.previous : call);
    } else if (is_yield(*call.function)) {
        leave(fiber);
    } else if (call.previous->is_lua() && is_top(call.previous)) {
        recorder_.locate(call.previous->pc()); // It may resume a coroutine.
    }
}

void Tracer::on_return(Fiber& fiber) {
    Call* call = lua_call_from(fiber.call);
    if (!is_top(call)) {
        return_to(fiber, call);
    }
    if (call == fiber.call) {
        unwind_to(frames_.size() - 1);
    }
}

template void Tracer::arrive<Gear::stream>(Fiber&);
template void Tracer::arrive<Gear::timed>(Fiber&);
template void Tracer::arrive<Gear::count>(Fiber&);
template void Tracer::watch_rare<Gear::stream>(Fiber&, const Instruction*);
template void Tracer::watch_rare<Gear::timed>(Fiber&, const Instruction*);
template void Tracer::watch_rare<Gear::count>(Fiber&, const Instruction*);

} // namespace opscope::lua
