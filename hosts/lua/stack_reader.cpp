#include "hosts/lua/stack_reader.hpp"

#include "hosts/lua/blame.hpp"
#include "hosts/lua/bytecode.hpp"

#include <algorithm>

namespace opscope::lua {
namespace {

/// How many calls to watch after a sample fell in a caller whose code was not known: see `learn`.
constexpr int calls_worth_learning = 200;

} // namespace

/// Adds the frames of `fiber` up to `top`.
void StackReader::collect(Fiber& fiber, Call* top) {
    for (const Call* call = fiber.bottom(); call != top;) {
        call = call->next();
        if (call->is_lua()) {
            const Proto& proto = call->proto();
            snapshot_.add_callee({.function = &functions_.of(fiber, *call),
                                  .pc = std::max(call->pc(), proto.code),
                                  .code = &proto});
        }
    }
}

/// The op that the sample fell in. `call` is the innermost, and is where the hook found it.
const Instruction* StackReader::sampled_op_in_new_vm(const Call& call, int event,
                                                     const Fibers::Position& position) {
    const auto& proto = *static_cast<const Proto*>(snapshot_.innermost().code);
    const auto* pc = static_cast<const Instruction*>(snapshot_.innermost().pc);
    if (event == LUA_HOOKCOUNT) {
        // An op that takes a slow path saves the pc first.
        if (position.call == &call && position.next_pc == pc && pc > proto.code &&
            is_any(pc - 1, may_allocate | Family::call)) {
            return pc - 1;
        }
        pc = op_that_noticed(proto, pc);
    }
    return op_in_run(proto, pc, static_cast<unsigned>(random_()));
}

void StackReader::rebuild_frames(Fiber& fiber, int event, const Fibers::Position& position) {
    // A function that is only now being called has had none of the time.
    const bool begins = event == LUA_HOOKCALL || event == LUA_HOOKTAILCALL;
    const bool replaced = has_new_vm && event == LUA_HOOKTAILCALL;
    Call* top = begins && !replaced ? fiber.call->previous() : fiber.call;
    snapshot_.start_sample();
    if (position.is_known && event == LUA_HOOKRET && !top->is_lua() &&
        std::ranges::count(position.active, &fiber) == 0) {
        top = fiber.bottom(); // It is being resumed, so the time was its resumer's.
    }
    for (Fiber* each : resume_chain(main_, fiber, position.active)) {
        collect(*each, each == &fiber ? top : each->call);
    }
    if (replaced) {
        const auto* caller = position.call == top ? functions_.around(position.next_pc) : nullptr;
        if (caller) {
            const Instruction* pc = position.next_pc;
            while (caller->proto->holds(pc + 1) && !is_any(pc, tail_call)) {
                ++pc;
            }
            snapshot_.innermost() = {.function = caller->function, .pc = pc, .code = caller->proto};
        } else if (position.call == top) {
            calls_to_learn_ = calls_worth_learning;
        }
    }
    if (top->is_lua()) {
        if (has_new_vm) {
            snapshot_.innermost().pc = sampled_op_in_new_vm(*top, event, position);
        } else if (position.call == top && (version > 501 || position.next_pc == top->pc()) &&
                   top->proto().holds(position.next_pc - 1)) {
            snapshot_.innermost().pc = position.next_pc - 1;
        }
    }
    match_stack(recorder_, snapshot_);
}

bool StackReader::learn(Fiber& fiber, int event) {
    if (calls_to_learn_ == 0) {
        return false;
    }
    if (event != LUA_HOOKRET && fiber.call->is_lua()) {
        functions_.of(fiber, *fiber.call);
    }
    return --calls_to_learn_ > 0;
}

} // namespace opscope::lua
