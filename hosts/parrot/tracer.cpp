#include "hosts/parrot/tracer.hpp"

namespace opscope::parrot {

void Tracer::run(Interp* interp, opcode_t* pc, const void* stack) {
    std::size_t level = 1;
    recorder_.guard([&] {
        // A sample may be due in the op that is starting this runloop.
        if (running_ && recorder_.plan().only_samples()) {
            recorder_.locate(fields(running_).current_pc);
        }
        level = recorder_.begin_level(stack);
    });
    Interp* const outer_interp = std::exchange(interp_, interp);
    PMC* const outer_running = running_;
    next_ = pc;
    followed_ = nullptr;
    if (level == 1) { // The scheduler may have changed tasks, and collected the last one.
        recorder_.guard([&] {
            rebuild(interp, interp->ctx, is_starting(interp->ctx, sub_of(interp, interp->ctx), pc));
        });
        followed_ = interp->ctx;
    }
    while (pc && !recorder_.plan().follows_calls()) {
        next_ = pc = run_until_mail(interp, pc);
        recorder_.guard([&] { recorder_.finish_op(level); });
    }
    run_level(recorder_, level, *this, pc);
    followed_ = nullptr;
    if (level > 1) {
        interp_ = outer_interp;
        running_ = outer_running;
    } else {
        running_ = nullptr;
        // A thread may now wait for a task until the process ends.
        recorder_.guard([&] { recorder_.flush(); });
    }
}

// Parrot's ops are so cheap that the wrapper's few stores would show, even while stopped.
opcode_t* Tracer::run_until_mail(Interp* interp, opcode_t* pc) {
    const Recorder& recorder = recorder_;
    const opcode_t* op = nullptr;
    do {
        running_ = interp->ctx;
        op = fields(running_).current_pc = pc;
        DO_OP(pc, interp);
    } while (__builtin_expect(!recorder.needs_poll(), 1) && pc);
    recorder_.locate(op);
    return pc;
}

const Sub* Tracer::top_sub(Interp* interp) const {
    const FrameKey top = recorder_.depth() > 0 ? recorder_.key_at(recorder_.depth() - 1) : 0;
    return top != 0 ? sub_of(interp, reinterpret_cast<PMC*>(top)) : nullptr;
}

void Tracer::follow(Interp* interp, const opcode_t* pc) {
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

void Tracer::rebuild(Interp* interp, PMC* context, bool starting) {
    snapshot_.start_whole(recorder_.session().plan());
    read_stack(interp, context, starting, code_, snapshot_);
    match_stack(recorder_, snapshot_);
}

void Tracer::describe(Pc pc, SiteInfo& site) {
    const auto* op = static_cast<const opcode_t*>(pc);
    // An op that has run may have left its segment.
    const Sub* sub = holds(*interp_->code, op) ? nullptr : top_sub(interp_);
    PackFile_ByteCode& segment = sub ? *sub->seg : *interp_->code;
    if (holds(segment, op)) {
        code_.describe(interp_, segment, op, site);
    } else {
        site.op = "[unknown]";
    }
}

void Tracer::rebuild_frames(Pc sampled) {
    followed_ = nullptr;
    if (!running_) {
        recorder_.unwind_to(0);
        return;
    }
    rebuild(interp_, running_, false);
    recorder_.locate(sampled);
}

} // namespace opscope::parrot
