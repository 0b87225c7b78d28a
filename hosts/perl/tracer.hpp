// One Perl interpreter under the dispatch wrapper.
#pragma once

#include "runcore/dispatch/wrapper.hpp"
#include "runcore/sample/snapshot.hpp"
#include "runcore/session/session.hpp"

#include "hosts/perl/fibers.hpp"
#include "hosts/perl/names.hpp"
#include "hosts/perl/other_runloops.hpp"
#include "hosts/perl/stack_reader.hpp"

namespace opscope::perl {

class Tracer final : public Host, Interpreter {
public:
    /// Only the main interpreter has a top level; an ithread starts in a sub.
    Tracer(PerlInterpreter* perl, Session& session, bool is_main, std::string_view name);
    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;
    ~Tracer() { recorder_.session().close_thread(recorder_); }

    Recorder& recorder() const { return recorder_; }

    /// What `PL_runops` does: runs ops from `PL_op` until one returns null. The `SignalGate`
    /// must be closed.
    void run();

    /// Coro is about to unload the running thread's stacks, or has loaded another's.
    void leave_fiber();
    void enter_fiber();

    // For the wrapper.
    static constexpr bool marks_ops_to_sync = true;
    static constexpr bool has_immediate_signals = true;

    OP* dispatch(OP* op) { return PL_op = op->op_ppaddr(aTHX); }

    template <Plan P>
    [[gnu::always_inline]] void sync() {
        const PERL_SI* stack = PL_curstackinfo;
        if (stack->si_cxsubix != seen_index_ || stack != seen_stack_) {
            follow_frames<P>();
        }
    }

    template <Plan P>
    [[gnu::always_inline]] Pc pc_of(const OP* op) {
        if (op->op_type == OP_ENTERSUB) {
            return pc_of_call(op);
        }
        if (op->op_type == OP_GOTO && (op->op_flags & OPf_STACKED) != 0) [[unlikely]] {
            expect_goto();
        }
        return op;
    }

    [[gnu::always_inline]] void announce_native() {
        if (xs_callee_) [[unlikely]] {
            announce_xs_callee();
        }
    }

    // For the recorder.
    void describe(Pc pc, SiteInfo& site) override;
    void rebuild_frames(Pc sampled) override;
    const void* vm_state() const override { return my_perl; }
    int pc_grain() const override { return op_grain; }

private:
    struct XsCall {
        const OP* op;
        const CV* callee;
        Pc pc;
    };

    /// What one call of `run` keeps: how things stood in the op that started it, and its own level,
    /// which is begun anew after each switch of fibers.
    struct Nesting {
        const void* stack;
        Pc outer_pc = nullptr;
        std::size_t outer_depth = 0;
        std::size_t outer_levels = 0;
        bool outer_was_untimed = false;
        bool outer_may_replace = false;
        std::size_t first_level = 0;
        std::size_t level = 0;
        std::uint64_t first_switches = 0;
        std::uint64_t switches = 0;
    };

    void begin_runloop(Nesting& nesting);
    void finish_op(Nesting& nesting);
    void end_runloop(const Nesting& nesting);

    /// The next frame may take the place of the last: `goto &sub`, or a callback after a `die`.
    void expect_new_frame() {
        may_replace_ = true;
        seen_stack_ = nullptr;
    }

    // Starting a Coro thread sets the phase to RUN, even while the program is being compiled.
    [[gnu::always_inline]] FrameWalk frames() const {
        return {my_perl, PL_mainstack == top_levels_stack_ && PL_phase == PERL_PHASE_RUN &&
                             PL_main_root != nullptr};
    }

    void follow_fiber() {
        if (!fibers_.is_followed()) [[unlikely]] {
            find_fiber();
        }
    }
    void find_fiber();
    void forget_frames();
    void continue_op(Pc pc, std::size_t depth);
    Function& function_of(const FrameWalk& frame);
    Function& function_starting(const FrameWalk& frame);
    Function& closure_of(Function& anonymous, CV* code);
    /// `function` is that of the code which runs in `context`.
    [[gnu::always_inline]] Function& as_named(Function& function, const PERL_CONTEXT* context) {
        const bool is_renamed =
            context && CxTYPE(context) == CXt_SUB && is_named_closure(context->blk_sub.cv);
        return is_renamed ? closure_of(function, context->blk_sub.cv) : function;
    }
    Function* owner_of(Pc op) const;
    template <Plan P>
    [[gnu::always_inline]] void follow_frames();
    void search_frames();
    void match_frames(FrameWalk walk, const PERL_CONTEXT* callee = nullptr);
    void place_sample(Pc sampled);
    void expect_goto();
    void announce_xs_callee();
    [[gnu::always_inline]] Pc pc_of_call(const OP* op);
    Pc pc_of_xs_call(const OP* op, CV* callee);

    const PERL_SI* seen_stack_ = nullptr;
    I32 seen_index_ = 0;
    bool may_replace_ = false;
    const AV* top_levels_stack_; ///< Null if there is no top level.
    perl_phase phase_;
    Recorder& recorder_;
    Fibers fibers_;
    CallbackProbe probe_;
    std::array<XsCall, 256> xs_calls_{};
    WordMap<Function*> closures_; ///< By a hash of their code and their name.
    CV* xs_callee_ = nullptr;     ///< Of the op that is beginning, if that calls an XS function.
    StackSnapshot snapshot_;
};

} // namespace opscope::perl
