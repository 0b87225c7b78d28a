#include "hosts/parrot/frames.hpp"

#include "lineinfo/catalog.hpp"

#include <algorithm>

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
void Frames::walk(Interp* interp, PMC* context, PMC* caller) {
    chain_.clear();
    int runloops = interp->current_runloop_level;
    for (std::size_t steps = 0; steps < deepest_walk; ++steps) {
        // C code such as load_bytecode's pushes a context with its caller's sub and no way back.
        const bool is_native =
            steps > 0 && !is_null(caller) && is_null(fields(context).current_cont);
        const Sub* sub = is_native ? nullptr : sub_of(interp, context);
        if (sub) {
            chain_.push_back({context, sub});
        }
        if (is_null(caller) || caller == context ||
            (sub && began_a_runloop(context, caller) && --runloops <= 0)) {
            return;
        }
        context = std::exchange(caller, fields(caller).caller_ctx);
    }
    chain_.push_back({nullptr, nullptr});
}

void Frames::rebuild(Interp* interp, PMC* context, bool starting) {
    walk(interp, context,
         starting ? caller_at_start(context, *sub_of(interp, context))
                  : fields(context).caller_ctx);
    std::ranges::reverse(chain_);
    const auto function_of = [&](const Link& link) -> Function& {
        return link.sub ? code_.function_of(interp, *link.sub)
                        : recorder_.function({.name = truncated_name, .file = ""});
    };

    std::size_t kept = 0;
    while (kept < std::min(chain_.size() - (starting ? 1 : 0), recorder_.depth()) &&
           recorder_.key_at(kept) == word(chain_[kept].context) &&
           &recorder_.function_in(kept) == &function_of(chain_[kept])) {
        ++kept;
    }
    recorder_.unwind_to(kept);

    for (std::size_t i = kept; i < chain_.size(); ++i) {
        // The recorder has not seen where the caller is, unless it followed its ops.
        if (i > 0 && chain_[i - 1].sub && (i > kept || recorder_.plan().only_samples())) {
            const opcode_t* pc = fields(chain_[i - 1].context).current_pc;
            recorder_.locate(holds(*chain_[i - 1].sub->seg, pc) ? pc : nullptr);
        }
        const bool starts = starting && i + 1 == chain_.size();
        recorder_.push(word(chain_[i].context), function_of(chain_[i]),
                       starts ? Entry::start : Entry::resume);
    }
}

} // namespace opscope::parrot
