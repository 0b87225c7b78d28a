#include "hosts/parrot/frames.hpp"

#include <bit>

namespace opscope::parrot {
namespace {

/// The caller of a context that is about to run its first op. A tail call passes its own return
/// continuation on, and Parrot drops the tail caller from the chain when the callee takes its
/// parameters, which we do one op early.
PMC* caller_at_start(PMC* context, const Sub& sub) {
    PMC* caller = fields(context).caller_ctx;
    if (!is_null(caller) && fields(caller).current_cont == fields(context).current_cont &&
        sub.seg->op_info_table[*first_op(sub)]->name == std::string_view("get_params")) {
        return fields(caller).caller_ctx;
    }
    return caller;
}

/// Whether returning from `context` ends a runloop, and does not just end `caller` with it.
bool began_a_runloop(PMC* context, PMC* caller) {
    PMC* exit = fields(context).current_cont;
    return !is_null(exit) && exit != fields(caller).current_cont &&
           exit->vtable->base_type == enum_class_Continuation &&
           PARROT_CONTINUATION(exit)->address == nullptr;
}

} // namespace

const Sub* Frames::top_sub(Interp* interp) const {
    const FrameKey top = recorder_.depth() > 0 ? recorder_.key_at(recorder_.depth() - 1) : 0;
    return top != 0 ? sub_of(interp, reinterpret_cast<PMC*>(top)) : nullptr;
}

void Frames::follow(Interp* interp, const opcode_t* pc) {
    PMC* context = interp->ctx;
    const Sub* sub = sub_of(interp, context);
    const bool starting = is_starting(context, sub, pc);
    if (starting) {
        if (const std::size_t depth = recorder_.depth_of(word(caller_at_start(context, *sub)))) {
            recorder_.unwind_to(depth);
            recorder_.push(word(context), code_.function_of(interp, *sub));
            return;
        }
    } else if (sub && is_top(fields(context).caller_ctx) && !is_top(context)) { // A coroutine.
        recorder_.push(word(context), code_.function_of(interp, *sub), Entry::resume);
        return;
    } else if (const std::size_t depth = recorder_.depth_of(word(context))) {
        recorder_.unwind_to(depth);
        return;
    }
    rebuild(interp, context, starting);
}

// A task's first context has for its caller whatever the scheduler last interrupted, so the chain
// ends where the outermost runloop was entered.
void Frames::read_stack(Interp* interp, PMC* context, bool starting) {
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
            if (!snapshot_.add_caller(
                    {.key = word(context),
                     .function = &code_.function_of(interp, *sub),
                     .pc = snapshot_.depth() > 0 && holds(*sub->seg, pc) ? pc : nullptr,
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
            return snapshot_.truncate();
        }
        landmark = std::has_single_bit(steps) ? context : landmark;
    }
}

void Frames::rebuild(Interp* interp, PMC* context, bool starting) {
    snapshot_.start_whole(recorder_.session().plan());
    read_stack(interp, context, starting);
    match_stack(recorder_, snapshot_);
}

} // namespace opscope::parrot
