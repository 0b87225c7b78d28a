#include "hosts/perl/tracer.hpp"

#include "hosts/perl/names.hpp"
#include "hosts/perl/op_table.hpp"

namespace opscope::perl {
namespace {

/// A call through a string, such as `&{"POSIX::floor"}`. It creates no glob.
[[gnu::noinline]] CV* callee_named(pTHX_ SV* name) {
    return SvGMAGICAL(name) ? nullptr : get_cvn_flags(SvPVX_const(name), SvCUR(name), SvUTF8(name));
}

/// The sub that `entersub` or `goto` will find in `target`, where that needs no magic.
[[gnu::always_inline]] inline CV* plain_callee(pTHX_ SV* target) {
    if (!target) {
        return nullptr;
    }
    if (SvTYPE(target) == SVt_PVGV && isGV_with_GP(target)) {
        return GvCV(target);
    }
    if (SvTYPE(target) < SVt_PVAV && SvPOK(target)) [[unlikely]] {
        return callee_named(aTHX_ target);
    }
    target = SvTYPE(target) < SVt_PVAV && SvROK(target) ? SvRV(target) : target;
    return SvTYPE(target) == SVt_PVCV ? reinterpret_cast<CV*>(target) : nullptr;
}

/// Closures with different names may still be the same code.
bool is_same_code(const Function* one, const Function* other) {
    return one == other || (one && other && one->variant != 0 && one->variant == other->variant &&
                            one->line == other->line && one->file == other->file);
}

/// A `defer` or `finally` block has a runloop of its own, within the op that leaves its scope.
bool is_deferred_block(pTHX) {
#ifdef CXt_DEFER
    return cxstack_ix >= 0 && CxTYPE(CX_CUR()) == CXt_DEFER;
#else
    PERL_UNUSED_CONTEXT;
    return false;
#endif
}

bool leaves_frame(OPCODE type) {
    return type == OP_LEAVESUB || type == OP_LEAVESUBLV || type == OP_RETURN || type == OP_GOTO ||
           type == OP_DIE || type == OP_LEAVEEVAL || type == OP_LEAVEWRITE;
}

} // namespace

Tracer::Tracer(PerlInterpreter* perl, Session& session, bool is_main, std::string_view name)
    : Interpreter{perl}, top_levels_stack_(is_main ? PL_mainstack : nullptr), phase_(PL_phase),
      recorder_(session.open_thread(*this, name)), fibers_(perl, recorder_), probe_(perl) {}

void Tracer::run() {
    Nesting nesting{.stack = __builtin_frame_address(0)};
    recorder_.guard([&] { begin_runloop(nesting); });
    for (OP* op = PL_op; op;) {
        op = run_until_disturbed(recorder_, *this, op);
        recorder_.guard([&] { finish_op(nesting); });
    }
    recorder_.guard([&] { end_runloop(nesting); });
}

inline void Tracer::begin_runloop(Nesting& nesting) {
    nesting.outer_was_untimed = fibers_.end_untimed_op();
    follow_fiber();
    probe_.cancel();
    if (PL_phase != phase_) [[unlikely]] { // Any runloop still open was left by `exit` or `die`.
        phase_ = PL_phase;
        recorder_.poll();
        recorder_.end_level(1);
        recorder_.unwind_to(0);
    }
    nesting.outer_may_replace = may_replace_;
    nesting.outer_pc = recorder_.current_pc();
    nesting.outer_depth = recorder_.depth();
    nesting.outer_levels = recorder_.levels();
    nesting.level = nesting.first_level =
        recorder_.begin_level(nesting.stack, is_deferred_block(aTHX));
    nesting.switches = nesting.first_switches = fibers_.switches();
    expect_new_frame();
}

inline void Tracer::finish_op(Nesting& nesting) {
    fibers_.end_untimed_op();
    follow_fiber();
    if (std::exchange(nesting.switches, fibers_.switches()) == fibers_.switches()) [[likely]] {
        recorder_.finish_op(nesting.level);
    } else { // Our level ended when the fiber that was running here was left.
        recorder_.finish_op(1);
        nesting.level = recorder_.begin_level(nesting.stack);
    }
}

inline void Tracer::end_runloop(const Nesting& nesting) {
    const bool is_outermost = nesting.first_level == 1;
    recorder_.end_level(is_outermost ? 1 : nesting.level);
    if (is_outermost) {
        recorder_.unwind_to(0);
    } else if ((nesting.switches != nesting.first_switches || nesting.outer_was_untimed) &&
               nesting.first_level > nesting.outer_levels) [[unlikely]] {
        continue_op(nesting.outer_pc, nesting.outer_depth);
    }
    forget_frames();
    may_replace_ = nesting.outer_may_replace;
}

/// Makes the next `sync` look at Perl's frames afresh.
inline void Tracer::forget_frames() {
    seen_stack_ = nullptr;
    probe_.cancel();
}

void Tracer::leave_fiber() {
    if (fibers_.is_followed()) {
        check_runloop(aTHX_ recorder_.session());
        fibers_.park();
        forget_frames();
    }
}

void Tracer::enter_fiber() {
    if (const Pc pc = fibers_.unpark()) {
        continue_op(pc, SIZE_MAX);
    }
    forget_frames();
}

[[gnu::noinline]] void Tracer::find_fiber() {
    const KeepErrno keep;
    fibers_.find();
    forget_frames();
}

/// Native code carries on in the op at `pc`, whose frame is at `depth` or is the newest. It may be
/// an event loop, and wait for long before any op runs.
void Tracer::continue_op(Pc pc, std::size_t depth) {
    if (recorder_.plan().follows_calls()) {
        match_frames(frames());
        recorder_.unwind_to(depth); // A sort sub keeps its frame between comparisons.
    }
    if (recorder_.plan().times_calls && pc &&
        !is_same_code(owner_of(pc), recorder_.site().function)) {
        pc = nullptr; // The runloop outlived the op's frame. Other modes check this themselves.
    }
    if (!recorder_.continue_op(pc)) {
        fibers_.begin_untimed_op();
    }
}

[[gnu::noinline]] Function& Tracer::closure_of(Function& anonymous, CV* code) {
    Function*& named = closures_[(WordsHash{}(name_key(aTHX_ code)) + word(&anonymous)) | 1];
    named = named ? named : &define_closure(aTHX_ recorder_, anonymous, code);
    return *named;
}

inline Function& Tracer::function_of(const FrameWalk& frame) {
    return as_named(
        recorder_.function_at(
            frame.root(), [&]() -> Function& { return define_function(aTHX_ recorder_, frame); }),
        frame.context());
}

/// Also keeps the function at its first op. `follow_frames` looks for it there, and so never takes
/// a sub that is entered in its middle for a call.
inline Function& Tracer::function_starting(const FrameWalk& frame) {
    if (Function* known = recorder_.known_function(frame.entrance())) {
        return as_named(*known, frame.context());
    }
    Function& function = function_of(frame);
    if (OpTable::instance().mark_cached(frame.entrance())) {
        Function& of_code = *recorder_.known_function(frame.root());
        recorder_.function_at(frame.entrance(), [&]() -> Function& { return of_code; });
    }
    return function;
}

template <Plan P>
inline void Tracer::follow_frames() {
    const PERL_SI* stack = PL_curstackinfo;
    const I32 index = stack->si_cxsubix;
    const I32 before = std::exchange(seen_index_, index);
    if (std::exchange(seen_stack_, stack) == stack && index >= 0) {
        const PERL_CONTEXT& context = stack->si_cxstack[index];
        const FrameKey key = FrameWalk::key_of(stack, index);
        if (index < before) { // A plain return?
            if (recorder_.key_under_top() == key) {
                recorder_.pop<P>();
                return;
            }
        } else if (CxTYPE(&context) == CXt_SUB && context.blk_sub.old_cxsubix == before) {
            if (Function* callee = recorder_.known_function(CvSTART(context.blk_sub.cv))) {
                recorder_.push<P>(key, as_named(*callee, &context));
                return;
            }
        }
    }
    search_frames();
}

// Between two ops the new top frame is nearly always one that we have, or a child of one.
[[gnu::noinline]] void Tracer::search_frames() {
    probe_.check(recorder_.session());
    const FrameWalk top = frames();
    const bool replaced =
        std::exchange(may_replace_, false) && top.key() != 0 && top.is_just_entered();
    const FrameKey known_top = replaced ? 0 : top.key();
    FrameWalk parent = top;
    parent.next();

    std::size_t depth = recorder_.depth();
    for (; depth > 0 && recorder_.key_at(depth - 1) != parent.key(); --depth) {
        if (recorder_.key_at(depth - 1) == known_top) {
            recorder_.unwind_to(depth);
            return;
        }
    }
    if (depth == 0 && parent.key() != 0) [[unlikely]] {
        match_frames(parent, top.context());
    } else {
        recorder_.unwind_to(depth);
    }
    if (top.key() != 0) {
        const bool starts = top.is_at_start();
        recorder_.push(top.key(), starts ? function_starting(top) : function_of(top),
                       starts ? Entry::start : Entry::resume);
    }
}

/// Makes the recorder's frames those from `walk` outwards. `callee` is the context that the first
/// of them has called, if there is one.
void Tracer::match_frames(FrameWalk walk, const PERL_CONTEXT* callee) {
    const Untimed scope = recorder_.untimed();
    std::vector<FrameWalk> stack;
    for (; walk.key() != 0; walk.next()) {
        stack.push_back(walk);
    }
    // The outermost first, since closures of one piece of code are named as the first that ran.
    snapshot_.start_whole(recorder_.session().plan());
    for (std::size_t i = stack.size(); i-- > 0;) {
        Function& function = function_of(stack[i]);
        // Perl keeps only the statement that made a call, and not the op.
        const PERL_CONTEXT* call = i > 0 ? stack[i - 1].context() : callee;
        const Pc pc = call && is_same_code(owner_of(call->blk_oldcop), &function) ? call->blk_oldcop
                                                                                  : nullptr;
        snapshot_.add_callee({.key = stack[i].key(), .function = &function, .pc = pc});
    }
    match_stack(recorder_, snapshot_);
}

Function* Tracer::owner_of(Pc op) const {
    const OP* root = OpTable::instance().owner(op).root;
    return root ? recorder_.known_function(root) : nullptr;
}

void Tracer::rebuild_frames(Pc sampled) {
    recorder_.unwind_to(0);
    FrameWalk walk = frames();
    // A frame that has not run yet is left to `sync`, which counts its call.
    if (walk.key() != 0 && walk.is_at_start()) {
        walk.next();
    }
    match_frames(walk);
    forget_frames();
    check_runloop(aTHX_ recorder_.session());
    if (sampled) {
        place_sample(sampled);
    }
}

// The op has run by now. If it left its frame, that frame is put back for the sample's sake.
void Tracer::place_sample(Pc sampled) {
    Function* owner = owner_of(sampled);
    if (!owner) {
        return;
    }
    if (!is_same_code(owner, recorder_.site().function)) {
        std::size_t depth =
            leaves_frame(OpTable::instance().owner(sampled).type) ? 0 : recorder_.depth();
        while (depth > 0 && !is_same_code(&recorder_.function_in(depth - 1), owner)) {
            --depth;
        }
        if (depth > 0) {
            recorder_.unwind_to(depth);
        } else {
            if (is_same_code(owner_of(PL_curcop), recorder_.site().function)) {
                recorder_.locate(PL_curcop); // The statement of the call that has returned.
            }
            recorder_.push(word(sampled), *owner, Entry::resume);
        }
    }
    recorder_.locate(sampled);
}

inline Pc Tracer::pc_of_call(const OP* op) {
    CV* callee = plain_callee(aTHX_ * PL_stack_sp);
    return callee && CvISXSUB(callee) ? pc_of_xs_call(op, callee) : op;
}

[[gnu::noinline]] void Tracer::expect_goto() {
    expect_new_frame();
    CV* callee = SvROK(*PL_stack_sp) ? plain_callee(aTHX_ * PL_stack_sp) : nullptr;
    xs_callee_ = callee && CvISXSUB(callee) ? callee : nullptr;
}

// A sub that is freed leaves its address to another, but hardly with the same code and name.
[[gnu::noinline]] void Tracer::announce_xs_callee() {
    CV* callee = std::exchange(xs_callee_, nullptr);
    const Words<3> identity{word(callee), reinterpret_cast<std::uintptr_t>(CvXSUB(callee)),
                            word(SvANY(callee)->xcv_gv_u.xcv_gv)};
    recorder_.call_native(WordsHash{}(identity) | 1, [&] { return name_of_sub(aTHX_ callee); });
}

[[gnu::noinline]] Pc Tracer::pc_of_xs_call(const OP* op, CV* callee) {
    check_runloop(aTHX_ recorder_.session());
    xs_callee_ = callee;
    XsCall& call = xs_calls_[((word(op) ^ word(callee)) * hash_multiplier) >> 56];
    // A stale entry could name a pc in an op that has been freed, so the cache must know it too.
    if (call.op != op || call.callee != callee ||
        (!recorder_.plan().times_calls && !recorder_.knows(call.pc))) [[unlikely]] {
        const Untimed scope = recorder_.untimed();
        seen_stack_ = nullptr; // So that `search_frames` reads the probe after the call.
        probe_.set();
        call = {op, callee,
                recorder_.plan().times_calls
                    ? op
                    : OpTable::instance().xs_call(op, name_of_sub(aTHX_ callee))};
    }
    return call.pc;
}

void Tracer::describe(Pc pc, SiteInfo& site) {
    OpTable::instance().describe(pc, PL_curcop, site);
}

} // namespace opscope::perl
