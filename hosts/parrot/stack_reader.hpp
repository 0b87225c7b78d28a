// Reads the chain of contexts that a Parrot backtrace would show.
#pragma once

#include "runcore/sample/snapshot.hpp"

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/code.hpp"

namespace opscope::parrot {

/// Whether the op at `pc` is the first that `context` runs. A continuation or a preempted task may
/// also come back to a sub's first op. But a context keeps the pc of the last op that it ran, and a
/// new one has that of its sub's first.
inline bool is_starting(PMC* context, const Sub* sub, const opcode_t* pc) {
    return sub && pc == first_op(*sub) && pc == fields(context).current_pc;
}

/// The caller of a context that is about to run its first op. A tail call passes its own return
/// continuation on, and Parrot drops the tail caller from the chain when the callee takes its
/// parameters, which we do one op early.
inline PMC* caller_at_start(PMC* context, const Sub& sub) {
    PMC* caller = fields(context).caller_ctx;
    if (!is_null(caller) && fields(caller).current_cont == fields(context).current_cont &&
        sub.seg->op_info_table[*first_op(sub)]->name == std::string_view("get_params")) {
        return fields(caller).caller_ctx;
    }
    return caller;
}

/// Adds `context` and its callers to the snapshot. It is `starting` if it has run no op.
void read_stack(Interp* interp, PMC* context, bool starting, Code& code, StackSnapshot& snapshot);

} // namespace opscope::parrot
