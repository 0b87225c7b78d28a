// Reads Perl's context stacks as a stack of frames: subs, formats, string evals, loaded files and
// the top level. An `eval` block is no frame.
#pragma once

#include "runcore/record/recorder.hpp"

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// Whether `op` is a call that native code has built for itself, and belongs to no op tree.
inline bool is_synthetic(const OP* op) {
    return op->op_slabbed == 0 && (op->op_type == OP_METHOD || op->op_type == OP_METHOD_NAMED ||
                                   op->op_type == OP_ENTERSUB);
}

/// Goes from the newest frame to the oldest.
class FrameWalk : Interpreter {
public:
    FrameWalk(PerlInterpreter* perl, bool has_top_level)
        : Interpreter{perl}, stack_(PL_curstackinfo), index_(stack_->si_cxsubix),
          eval_root_(PL_eval_root), has_top_level_(has_top_level) {
        find_frame();
    }

    /// An index alone will not do: it starts again in `sort` and in magic.
    static FrameKey key_of(const PERL_SI* stack, I32 index) {
        return word(stack) + static_cast<FrameKey>(index) * hash_multiplier;
    }

    /// 0 after the oldest.
    FrameKey key() const { return stack_ ? key_of(stack_, index_) : FrameKey{has_top_level_}; }

    /// Null for the top level.
    const PERL_CONTEXT* context() const { return stack_ ? &stack_->si_cxstack[index_] : nullptr; }

    const OP* root() const {
        return !stack_ ? PL_main_root : is_eval() ? eval_root_ : CvROOT(context()->blk_sub.cv);
    }

    /// The op at which Perl enters the frame, which is the newest.
    const OP* entrance() const {
        return !stack_ ? PL_main_start : is_eval() ? PL_eval_start : CvSTART(context()->blk_sub.cv);
    }

    /// Whether the newest frame has been entered and has run no op yet. Coro leads a new thread in
    /// through an op of its own.
    bool is_just_entered() const {
        const OP* first = entrance();
        return PL_op && (PL_op == first || (is_synthetic(PL_op) && PL_op->op_next == first));
    }

    /// Whether the newest frame is about to run the first op of its code. Future::AsyncAwait
    /// resumes a sub by calling a copy whose entrance is the `await`, and no code can start with
    /// an op that has operands.
    bool is_at_start() const {
        return is_just_entered() &&
               (entrance()->op_type != OP_CUSTOM || (entrance()->op_flags & OPf_KIDS) == 0);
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
    bool is_eval() const { return CxTYPE(context()) == CXt_EVAL; }

    bool is_frame() const {
        const PERL_CONTEXT* cx = context();
        if (is_eval()) {
            return !CxEVALBLOCK(cx) && eval_root_; // It has no root while it is being compiled.
        }
        // Code in a literal pattern poses as a second call of its sub.
        const CV* code = cx->blk_sub.cv;
        return code && !CvISXSUB(code) && CvROOT(code) &&
               (CxTYPE(cx) != CXt_SUB || (cx->cx_type & CXp_SUB_RE_FAKE) == 0);
    }

    void skip() {
        if (is_eval()) {
            eval_root_ = context()->blk_eval.old_eval_root;
        }
        index_ = context()->blk_sub.old_cxsubix;
    }

    void find_frame() {
        while (stack_) {
            if (index_ < 0) {
                stack_ = stack_->si_prev;
                index_ = stack_ ? stack_->si_cxsubix : 0;
            } else if (is_frame()) {
                return;
            } else {
                skip();
            }
        }
    }

    const PERL_SI* stack_;
    I32 index_;
    const OP* eval_root_;
    bool has_top_level_;
};

} // namespace opscope::perl
