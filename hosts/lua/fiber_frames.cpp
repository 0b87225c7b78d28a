#include "hosts/lua/fiber_frames.hpp"

#include "hosts/lua/fibers.hpp"
#include "hosts/lua/natives.hpp"

#include <algorithm>

namespace opscope::lua {
namespace {

/// A fiber with no more frames than this is not parked: a resume reads them from the VM again.
constexpr std::size_t shallow = 16;

} // namespace

// Segments.

void FiberFrames::update_floor() {
    floor_ = segments_.empty() ? 0 : std::max(segments_.back().base + 1, segments_.back().parked);
}

void FiberFrames::open_segment(Fiber& fiber) {
    if (!is_on_top(fiber)) {
        segments_.push_back({&fiber, fiber.bottom(), followed_.depth(), 0});
        update_floor();
    }
}

void FiberFrames::notice_pops() {
    followed_.catch_up();
    const std::size_t depth = followed_.depth();
    while (!segments_.empty() && segments_.back().base >= depth) {
        segments_.pop_back();
    }
    if (!segments_.empty()) {
        segments_.back().parked = std::min(segments_.back().parked, depth);
    }
    update_floor();
}

void FiberFrames::unwind_to(std::size_t depth) {
    if (depth < followed_.depth()) {
        pop_to(depth);
        notice_pops();
    }
}

// Suspending.

void FiberFrames::suspend_top_fiber() {
    const auto [fiber, bottom, base, parked_depth] = segments_.back();
    const bool is_preempted = fiber->status == LUA_YIELD && fiber->call->is_lua();
    if (parked_depth > base || followed_.depth() - base > shallow || is_preempted) {
        Parked& parked = parked_[fiber];
        parked.bottom = bottom;
        parked.is_preempted = is_preempted;
        std::size_t depth = std::max(base, parked_depth);
        parked.frames.pop_to(depth > base ? parked_numbers_[depth] : 0);
        if (depth > base) {
            parked.frames[parked.frames.size()].last = activation_at(depth).last;
        }
        for (; depth < followed_.depth(); ++depth) {
            const auto [call, proto, last] = activation_at(depth + 1);
            parked.frames.push({call, proto, &followed_.function_in(depth), last});
        }
    } else if (!parked_.empty()) {
        parked_.erase(fiber);
    }
    unwind_to(base);
}

void FiberFrames::leave(const Fiber& fiber) {
    notice_pops();
    const auto kept = static_cast<std::size_t>(
        std::ranges::find(segments_, &fiber, &Segment::fiber) - segments_.begin());
    while (segments_.size() > kept) {
        suspend_top_fiber();
    }
}

void FiberFrames::forget(const Fiber& fiber) {
    leave(fiber);
    parked_.erase(&fiber);
}

void FiberFrames::forget_all() {
    pop_to(0);
    notice_pops();
    parked_ = {};
}

// Resuming.

/// Leaves on top the frames of `fiber`, or if it has none, those of the fiber that resumed it.
void FiberFrames::switch_to(Fiber& fiber) {
    notice_pops();
    while (!segments_.empty() && !is_on_top(fiber) &&
           (&fiber == &main_ || !segments_.back().fiber->is_active())) {
        suspend_top_fiber();
    }
    if (is_on_top(fiber) && segments_.back().bottom != fiber.bottom()) {
        parked_.erase(&fiber);
        unwind_to(segments_.back().base);
    }
    if (segments_.empty() && &fiber != &main_) {
        for (Fiber* resumer : resume_chain(main_, fiber)) {
            if (resumer != &fiber) {
                resume(*resumer, resumer->bottom(), lua_call_from(resumer->call), false);
            }
        }
    } else if (!segments_.empty() && !is_on_top(fiber) && followed_.plan().times_calls) {
        const Call* resumer = lua_call_from(segments_.back().fiber->call);
        if (resumer == activation_at(followed_.depth()).call) {
            followed_.locate(resumer->pc());
        }
    }
}

/// The first frame of a fiber is nested in the op that resumes it.
void FiberFrames::add_resumed(const Fiber& fiber, const Call& call) {
    const bool is_first = resumed_.empty() && !is_on_top(fiber);
    const Instruction* last = std::max(call.pc(), call.proto().code);
    resumed_.push_back(
        {&call, is_any(last, operand) ? last - 1 : last, is_first || is_called_from_c(call)});
}

void FiberFrames::resume_native(Fiber& fiber, const Call& call) {
    if (const NativeKey key = native_called_by(fiber, call)) {
        followed_.resume_native(key, [&] { return native_name(fiber, *call.next()); });
    }
}

/// Pushes the fiber's frames that follow `after`, up to `newest`.
void FiberFrames::resume(Fiber& fiber, const Call* after, const Call* newest, bool is_at_op) {
    if (!newest) {
        return;
    }
    resumed_.clear();
    for (const Call* call = after; call != newest;) {
        call = call->next();
        if (call->is_lua()) {
            add_resumed(fiber, *call);
        }
    }
    if (is_at_op) {
        resumed_.back().last = nullptr;
    }
    open_segment(fiber);
    push_resumed(fiber, resumed_);
}

/// Pushes the path to `call`, if that is among the fiber's parked frames; otherwise drops them.
/// `from` is the one that the fiber was last seen in, or 0 if it is being resumed.
bool FiberFrames::move_to_parked(Fiber& fiber, const Call* call, ParkedFrames::Number from,
                                 bool is_at_op) {
    const auto found = parked_.find(&fiber);
    if (found == parked_.end()) {
        return false;
    }
    ParkedFrames& parked = found->second.frames;
    const bool is_in_place = found->second.bottom == fiber.bottom();
    const auto number =
        call && is_in_place ? parked.find(*call, from == 0 ? parked.size() : from) : 0;
    if (number == 0) {
        parked_.erase(found);
        return false;
    }
    const auto& path = parked.path_to(number);
    resumed_.clear();
    parked_numbers_.resize(followed_.depth() + 1);
    for (const auto each : path) {
        add_resumed(fiber, *parked[each].call);
        parked_numbers_.push_back(each);
    }
    if (is_at_op) {
        const bool goes_on = from > 0 || found->second.is_preempted;
        resumed_.back().last = goes_on ? parked[number].last : nullptr;
    }
    open_segment(fiber);
    push_resumed(fiber, resumed_);
    segments_.back().parked = followed_.depth();
    update_floor();
    return true;
}

void FiberFrames::move_to(Fiber& fiber, Call* call, bool is_at_op) {
    switch_to(fiber);
    ParkedFrames::Number top_parked = 0;
    if (is_on_top(fiber)) {
        const Call* caller = call ? lua_call_from(call->previous()) : nullptr;
        const std::size_t base = segments_.back().base;
        for (std::size_t depth = followed_.depth(); depth > base; --depth) {
            const Activation frame = activation_at(depth);
            if (frame.call == call && frame.proto == &call->proto()) {
                return unwind_to(depth);
            }
            // A hook may call Lua code on top of a call that has yet to run its first op.
            if (top_parked == 0 && frame.call == caller && frame.proto == &caller->proto()) {
                unwind_to(depth);
                return resume(fiber, caller, call, is_at_op);
            }
            top_parked = std::max(top_parked, parked_number(depth));
        }
        unwind_to(base);
    }
    if (parked_.empty() || !move_to_parked(fiber, call, top_parked, is_at_op)) {
        resume(fiber, fiber.bottom(), call, is_at_op);
    }
}

void FiberFrames::return_to_caller(Fiber& fiber, Call* caller) {
    return_to(fiber, caller);
    open_segment(fiber);
}

// Telling a loop from a call.

/// The frame of a metamethod that ended with a tail call of C may still lie on the top call's.
const Instruction* FiberFrames::last_op_if_preempted(const Fiber& fiber) {
    const auto found = parked_.find(&fiber);
    if (found == parked_.end() || !found->second.is_preempted) {
        return nullptr;
    }
    ParkedFrames& parked = found->second.frames;
    for (auto number = parked.size(); number > 0 && number + 2 > parked.size(); --number) {
        if (parked[number].call == fiber.call && parked[number].proto == &fiber.call->proto()) {
            return parked[number].last;
        }
    }
    return nullptr;
}

bool FiberFrames::has_jumped_to(Fiber& fiber, const Instruction* pc) {
    switch_to(fiber);
    if (!is_on_top(fiber)) {
        return jumps_to(last_op_if_preempted(fiber), pc);
    }
    const Call& call = *fiber.call;
    const Call* caller = lua_call_from(call.previous());
    const Call* callers_caller = caller ? lua_call_from(caller->previous()) : nullptr;
    for (std::size_t depth = followed_.depth(); depth > segments_.back().base; --depth) {
        const Activation frame = activation_at(depth);
        if (frame.call == &call) {
            return frame.proto == &call.proto() && jumps_to(frame.last, pc);
        }
        if (frame.call == caller || frame.call == callers_caller) {
            break;
        }
        if (const auto number = parked_number(depth); number > 1) { // Its caller may be left out.
            const ParkedFrames::Frame& under = parked_[&fiber].frames[number - 1];
            if (under.call == &call) {
                return under.proto == &call.proto() && jumps_to(under.last, pc);
            }
        }
    }
    return false;
}

} // namespace opscope::lua
