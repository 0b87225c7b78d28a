#include "hosts/perl/runloop.hpp"

#include "hosts/perl/names.hpp"
#include "hosts/perl/op_table.hpp"

namespace opscope::perl {
namespace {

/// The sub that `entersub` will find in `target`, where that needs no look-up and no magic.
[[gnu::always_inline]] inline CV* plain_callee(SV* target) {
    if (!target) {
        return nullptr;
    }
    if (SvTYPE(target) == SVt_PVGV && isGV_with_GP(target)) {
        return GvCV(target);
    }
    target = SvTYPE(target) < SVt_PVAV && SvROK(target) ? SvRV(target) : target;
    return SvTYPE(target) == SVt_PVCV ? reinterpret_cast<CV*>(target) : nullptr;
}

bool leaves_frame(OPCODE type) {
    return type == OP_LEAVESUB || type == OP_LEAVESUBLV || type == OP_RETURN || type == OP_GOTO ||
           type == OP_DIE || type == OP_LEAVEEVAL || type == OP_LEAVEWRITE;
}

} // namespace

Runloop::Runloop(PerlInterpreter* perl, Session& session, bool is_main, std::string_view name)
    : Interpreter{perl}, is_main_(is_main), phase_(PL_phase),
      recorder_(session.open_thread(*this, name)) {}

void Runloop::run() {
    if (PL_phase != phase_) [[unlikely]] { // Any runloop still open was left by `exit` or `die`.
        phase_ = PL_phase;
        recorder_.poll();
        recorder_.end_level(1);
        recorder_.unwind_to(0);
    }
    const bool outer_may_replace = may_replace_;
    const std::size_t level = recorder_.begin_level(__builtin_frame_address(0));
    expect_new_frame();
    run_level(recorder_, level, *this, PL_op);
    if (level == 1) {
        recorder_.unwind_to(0);
    }
    seen_stack_ = nullptr;
    may_replace_ = outer_may_replace;
}

inline Function& Runloop::function_of(const FrameWalk& frame) {
    return recorder_.function_at(
        frame.root(), [&]() -> Function& { return define_function(aTHX_ recorder_, frame); });
}

template <Gear G>
inline void Runloop::follow_frames() {
    const PERL_SI* stack = PL_curstackinfo;
    const I32 index = stack->si_cxsubix;
    const I32 before = std::exchange(seen_index_, index);
    if (std::exchange(seen_stack_, stack) == stack && index >= 0) {
        const PERL_CONTEXT& context = stack->si_cxstack[index];
        const FrameKey key = FrameWalk::key_of(stack, index);
        if (index < before) { // A plain return?
            if (recorder_.key_under_top() == key) {
                recorder_.pop<G>();
                return;
            }
        } else if (CxTYPE(&context) == CXt_SUB && context.blk_sub.old_cxsubix == before) {
            if (Function* callee = recorder_.known_function(CvROOT(context.blk_sub.cv))) {
                recorder_.push<G>(key, *callee);
                return;
            }
        }
    }
    search_frames();
}

// Between two ops the new top frame is nearly always one that we have, or a child of one.
[[gnu::noinline]] void Runloop::search_frames() {
    const FrameWalk top = frames();
    const bool replaced = std::exchange(may_replace_, false) && top.key() != 0 && top.is_at_start();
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
        push_all(parent);
    } else {
        recorder_.unwind_to(depth);
    }
    if (top.key() != 0) {
        recorder_.push(top.key(), function_of(top),
                       top.is_at_start() ? Entry::start : Entry::resume);
    }
}

/// Makes the recorder's frames those from `walk` down, keeping the ones that it has.
void Runloop::push_all(FrameWalk walk) {
    const Untimed untimed(&recorder_);
    std::vector<FrameWalk> newest_first;
    for (; walk.key() != 0; walk.next()) {
        newest_first.push_back(walk);
    }
    std::size_t kept = 0;
    while (kept < recorder_.depth() && !newest_first.empty() &&
           recorder_.key_at(kept) == newest_first.back().key()) {
        newest_first.pop_back();
        ++kept;
    }
    recorder_.unwind_to(kept);
    for (; !newest_first.empty(); newest_first.pop_back()) {
        const FrameWalk& frame = newest_first.back();
        if (const PERL_CONTEXT* context = frame.context();
            context && owner_of(context->blk_oldcop) == recorder_.site().function) {
            recorder_.locate(context->blk_oldcop);
        }
        recorder_.push(frame.key(), function_of(frame), Entry::resume);
    }
}

Function* Runloop::owner_of(Pc op) const {
    const OP* root = OpTable::instance().owner(op).root;
    return root ? recorder_.known_function(root) : nullptr;
}

void Runloop::rebuild_frames(Pc sampled) {
    recorder_.unwind_to(0);
    FrameWalk walk = frames();
    if (walk.key() != 0 &&
        walk.is_at_start()) { // It has not run yet, so `sync` will count its call.
        walk.next();
    }
    push_all(walk);
    seen_stack_ = nullptr;
    if (sampled) {
        place_sample(sampled);
    }
}

// The op has run by now. If it left its frame, that frame is put back for the sample's sake.
void Runloop::place_sample(Pc sampled) {
    Function* owner = owner_of(sampled);
    if (!owner) {
        return;
    }
    if (owner != recorder_.site().function) {
        std::size_t depth =
            leaves_frame(OpTable::instance().owner(sampled).type) ? 0 : recorder_.depth();
        while (depth > 0 && &recorder_.function_in(depth - 1) != owner) {
            --depth;
        }
        if (depth > 0) {
            recorder_.unwind_to(depth);
        } else {
            recorder_.push(word(sampled), *owner, Entry::resume);
        }
    }
    recorder_.locate(sampled);
}

inline Pc Runloop::pc_of_call(const OP* op) {
    CV* callee = plain_callee(*PL_stack_sp);
    return callee && CvISXSUB(callee) ? pc_of_xs_call(op, callee) : op;
}

[[gnu::noinline]] Pc Runloop::pc_of_xs_call(const OP* op, CV* callee) {
    XsCall& call = xs_calls_[((word(op) ^ word(callee)) * hash_multiplier) >> 56];
    // A stale entry could name a pc in an op that has been freed, so the cache must know it too.
    if (call.op != op || call.callee != callee || !recorder_.knows(call.pc)) [[unlikely]] {
        const Untimed untimed(&recorder_);
        call = {op, callee, OpTable::instance().xs_call(op, name_of_sub(aTHX_ callee))};
    }
    return call.pc;
}

void Runloop::describe(Pc pc, SiteInfo& site) {
    OpTable::instance().describe(pc, PL_curcop, site);
}

} // namespace opscope::perl
