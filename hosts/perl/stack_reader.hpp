// Reads Perl's context stacks as a stack of frames: subs, formats, string evals, loaded files and
// the top level. An `eval` block is no frame.
#pragma once

#include "runcore/record/recorder.hpp"

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// Whether `op` is a call or an `eval` that native code has built for itself, and belongs to no op
/// tree.
inline bool is_synthetic(const OP* op) {
    return op->op_slabbed == 0 && (op->op_type == OP_METHOD || op->op_type == OP_METHOD_NAMED ||
                                   op->op_type == OP_ENTERSUB || op->op_type == OP_ENTEREVAL);
}

/// Goes from the newest frame to the oldest. The pointers that it takes and gives are addresses in
/// `Memory`, and it follows them only through that.
template <class Memory>
class FrameWalkIn : Interpreter {
public:
    FrameWalkIn(PerlInterpreter* perl, bool has_top_level, Memory memory = {})
        : Interpreter{perl}, memory_(memory), stack_(read(&PL_curstackinfo)),
          index_(read(&stack_->si_cxsubix)), eval_root_(read(&PL_eval_root)),
          has_top_level_(has_top_level) {
        find_frame();
    }

    /// An index alone will not do: it starts again in `sort` and in magic.
    static FrameKey key_of(const PERL_SI* stack, I32 index) {
        return word(stack) + static_cast<FrameKey>(index) * hash_multiplier;
    }

    /// 0 after the oldest.
    FrameKey key() const { return stack_ ? key_of(stack_, index_) : FrameKey{has_top_level_}; }

    /// Null for the top level.
    const PERL_CONTEXT* context() const {
        return stack_ ? &read(&stack_->si_cxstack)[index_] : nullptr;
    }

    const OP* root() const {
        return !stack_ ? read(&PL_main_root) : is_eval() ? eval_root_ : root_of(code());
    }

    /// The op at which Perl enters the frame, which is the newest.
    const OP* entrance() const {
        return !stack_ ? read(&PL_main_start) : is_eval() ? read(&PL_eval_start) : start_of(code());
    }

    /// Whether the newest frame has been entered and has run no op yet. Coro leads a new thread in
    /// through an op of its own.
    bool is_just_entered() const {
        const OP* first = entrance();
        const OP* op = read(&PL_op);
        return op && (op == first || leads_to(read(op), first));
    }

    /// Whether the newest frame is about to run the first op of its code. Future::AsyncAwait
    /// resumes a sub by calling a copy whose entrance is the `await`, and no code can start with
    /// an op that has operands.
    bool is_at_start() const {
        return is_just_entered() && (read(entrance()).op_type != OP_CUSTOM ||
                                     (read(entrance()).op_flags & OPf_KIDS) == 0);
    }

    void next() {
        if (stack_) {
            skip();
            find_frame();
        } else {
            has_top_level_ = false;
        }
    }

private:
    template <class T>
    [[gnu::always_inline]] decltype(auto) read(const T* address) const {
        return memory_.read(address);
    }

    // Perl's CvROOT, CvSTART and CvISXSUB would follow the pointer to the body by themselves.
    const XPVCV* body_of(const CV* cv) const { return read(&cv->sv_any); }
    const OP* root_of(const CV* cv) const { return read(&body_of(cv)->xcv_root_u.xcv_root); }
    const OP* start_of(const CV* cv) const { return read(&body_of(cv)->xcv_start_u.xcv_start); }
    bool is_xs(const CV* cv) const { return (read(&body_of(cv)->xcv_flags) & CVf_ISXSUB) != 0; }

    static bool leads_to(const OP& op, const OP* next) {
        return is_synthetic(&op) && op.op_next == next;
    }

    const CV* code() const { return read(context()).blk_sub.cv; }
    bool is_eval() const { return (read(context()).cx_type & CXTYPEMASK) == CXt_EVAL; }

    bool is_frame() const {
        const PERL_CONTEXT& cx = read(context());
        if (is_eval()) {
            return !CxEVALBLOCK(&cx) && eval_root_; // It has no root while it is being compiled.
        }
        // Code in a literal pattern poses as a second call of its sub.
        const CV* cv = cx.blk_sub.cv;
        return cv && !is_xs(cv) && root_of(cv) &&
               (CxTYPE(&cx) != CXt_SUB || (cx.cx_type & CXp_SUB_RE_FAKE) == 0);
    }

    void skip() {
        if (is_eval()) {
            eval_root_ = read(context()).blk_eval.old_eval_root;
        }
        index_ = read(context()).blk_sub.old_cxsubix;
    }

    void find_frame() {
        while (stack_) {
            if (index_ < 0) {
                stack_ = read(&stack_->si_prev);
                index_ = stack_ ? read(&stack_->si_cxsubix) : 0;
            } else if (is_frame()) {
                return;
            } else {
                skip();
            }
        }
    }

    [[no_unique_address]] Memory memory_;
    const PERL_SI* stack_;
    I32 index_;
    const OP* eval_root_;
    bool has_top_level_;
};

using FrameWalk = FrameWalkIn<OwnMemory>;

} // namespace opscope::perl
