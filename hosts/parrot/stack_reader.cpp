#include "hosts/parrot/stack_reader.hpp"

#include <bit>

namespace opscope::parrot {
namespace {

/// Whether returning from `context` ends a runloop, and does not just end `caller` with it.
bool began_a_runloop(PMC* context, PMC* caller) {
    PMC* exit = fields(context).current_cont;
    return !is_null(exit) && exit != fields(caller).current_cont &&
           exit->vtable->base_type == enum_class_Continuation &&
           PARROT_CONTINUATION(exit)->address == nullptr;
}

} // namespace

// A task's first context has for its caller whatever the scheduler last interrupted, so the chain
// ends where the outermost runloop was entered.
void read_stack(Interp* interp, PMC* context, bool starting, Code& code, StackSnapshot& snapshot) {
    PMC* caller =
        starting ? caller_at_start(context, *sub_of(interp, context)) : fields(context).caller_ctx;
    int runloops = interp->current_runloop_level;
    const PMC* landmark = context; // The chain can be circular, which Brent's method detects.
    for (std::size_t steps = 1;; ++steps) {
        const bool is_innermost = steps == 1;
        // C code such as load_bytecode's pushes a context with its caller's sub and no way back.
        const bool is_native =
            !is_innermost && !is_null(caller) && is_null(fields(context).current_cont);
        const Sub* sub = is_native ? nullptr : sub_of(interp, context);
        if (sub) {
            // A caller's pc may already be past its call. The innermost frame's comes with its op.
            const opcode_t* pc = fields(context).current_pc;
            if (!snapshot.add_caller(
                    {.key = word(context),
                     .function = &code.function_of(interp, *sub),
                     .pc = snapshot.depth() > 0 && holds(*sub->seg, pc) ? pc : nullptr,
                     .entry = starting && is_innermost ? Entry::start : Entry::resume,
                     .is_pc_inexact = true})) {
                return;
            }
        }
        if (is_null(caller) || caller == context ||
            (sub && began_a_runloop(context, caller) && --runloops <= 0)) {
            return;
        }
        context = std::exchange(caller, fields(caller).caller_ctx);
        if (context == landmark) {
            return snapshot.truncate();
        }
        landmark = std::has_single_bit(steps) ? context : landmark;
    }
}

} // namespace opscope::parrot
