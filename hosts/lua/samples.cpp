#include "hosts/lua/samples.hpp"

#include "hosts/lua/blame.hpp"
#include "hosts/lua/bytecode.hpp"

#include <algorithm>

namespace opscope::lua {

/// Adds the frames of `fiber` up to `top`.
void Samples::collect(Fiber& fiber, Call* top) {
    for (const Call* call = &fiber.base_call; call != top;) {
        call = call->next;
        if (call->is_lua()) {
            const Proto& proto = call->proto();
            frames_.push_back(
                {&functions_.of(fiber, *call), &proto, std::max(call->pc(), proto.code)});
        }
    }
}

/// The top frame is that of `call`, and is where the hook found it.
void Samples::place_in_5_4(const Call& call, int event, const Fibers::Glimpse& glimpse) {
    Frame& top = frames_.back();
    if (event == LUA_HOOKCOUNT) {
        // An op that takes a slow path saves the pc first.
        if (glimpse.call == &call && glimpse.next_pc == top.pc && top.pc > top.proto->code &&
            is_any(top.pc - 1, may_allocate | Family::call)) {
            --top.pc;
            return;
        }
        top.pc = op_that_noticed(*top.proto, top.pc);
    }
    top.pc = op_in_run(*top.proto, top.pc, static_cast<unsigned>(random_()));
}

void Samples::rebuild_frames(Fiber& fiber, int event, const Fibers::Glimpse& glimpse) {
    // A function that is only now being called has had none of the time.
    const bool begins = event == LUA_HOOKCALL || event == LUA_HOOKTAILCALL;
    const bool replaced = is_5_4 && event == LUA_HOOKTAILCALL;
    Call* top = begins && !replaced ? fiber.call->previous : fiber.call;
    frames_.clear();
    if (glimpse.taken && event == LUA_HOOKRET && !top->is_lua() &&
        std::ranges::count(glimpse.active, &fiber) == 0) {
        top = &fiber.base_call; // It is being resumed, so the time was its resumer's.
    }
    for (Fiber* each : resume_chain(main_, fiber, glimpse.active)) {
        collect(*each, each == &fiber ? top : each->call);
    }
    if (replaced) {
        const auto* caller = glimpse.call == top ? functions_.around(glimpse.next_pc) : nullptr;
        if (caller) {
            const Instruction* pc = glimpse.next_pc;
            while (caller->proto->holds(pc + 1) && !is_any(pc, tail_call)) {
                ++pc;
            }
            frames_.back() = {caller->function, caller->proto, pc};
        } else if (glimpse.call == top) {
            calls_to_learn_ = 200;
        }
    }
    if (top->is_lua()) {
        if (is_5_4) {
            place_in_5_4(*top, event, glimpse);
        } else if (glimpse.call == top && top->proto().holds(glimpse.next_pc - 1)) {
            frames_.back().pc = glimpse.next_pc - 1;
        }
    }
    show();
}

void Samples::show() {
    shown_.resize(std::min(shown_.size(), recorder_.depth()));
    auto depth =
        static_cast<std::size_t>(std::ranges::mismatch(frames_, shown_).in1 - frames_.begin());
    recorder_.unwind_to(depth);
    for (; depth < frames_.size(); ++depth) {
        recorder_.push(depth + 1, *frames_[depth].function, Entry::resume);
        recorder_.locate(frames_[depth].pc);
    }
    shown_ = frames_;
}

bool Samples::learn(Fiber& fiber, int event) {
    if (calls_to_learn_ == 0) {
        return false;
    }
    if (event != LUA_HOOKRET && fiber.call->is_lua()) {
        functions_.of(fiber, *fiber.call);
    }
    return --calls_to_learn_ > 0;
}

} // namespace opscope::lua
