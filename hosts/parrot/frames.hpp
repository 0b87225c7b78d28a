// Keeps a recorder's frames equal to the chain of contexts that a Parrot backtrace would show.
#pragma once

#include "runcore/sample/snapshot.hpp"

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/code.hpp"

namespace opscope::parrot {

/// A frame's key is its context. The collector reuses a context's address, so a call is known by
/// its pc, never by its context being new.
class Frames {
public:
    Frames(Recorder& recorder, Code& code) : recorder_(recorder), code_(code) {}

    /// The op at `pc` is about to run in the current context, which the last op may have changed.
    void follow(Interp* interp, const opcode_t* pc);

    /// Makes `context` the top frame, assuming nothing of the frames that are there. It is
    /// `starting` if it has run no op.
    void rebuild(Interp* interp, PMC* context, bool starting);

    /// Whether the op at `pc` is the first that the current context runs.
    static bool is_starting(Interp* interp, const opcode_t* pc) {
        return is_starting(interp->ctx, sub_of(interp, interp->ctx), pc);
    }

    /// The sub of the top frame, if it has one.
    const Sub* top_sub(Interp* interp) const;

private:
    /// A continuation or a preempted task may also come back to a sub's first op. But a context
    /// keeps the pc of the last op that it ran, and a new one has that of its sub's first.
    static bool is_starting(PMC* context, const Sub* sub, const opcode_t* pc) {
        return sub && pc == first_op(*sub) && pc == fields(context).current_pc;
    }

    bool is_top(const PMC* context) const {
        return recorder_.depth() > 0 && recorder_.key_at(recorder_.depth() - 1) == word(context);
    }

    void read_stack(Interp* interp, PMC* context, bool starting);

    Recorder& recorder_;
    Code& code_;
    StackSnapshot snapshot_;
};

} // namespace opscope::parrot
