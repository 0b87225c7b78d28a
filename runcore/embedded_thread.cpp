#include "runcore/embedded_thread.hpp"

namespace opscope {

EmbeddedThread::EmbeddedThread(Session& session, const char* name, opscope_describe describer,
                               void* vm)
    : describe_(describer), vm_(vm) {
    recorder_ = &session.open_thread(*this, name);
    recorder_->mailbox().set_listener(this);
}

// Other threads send mail under the session's mutex or the sampler's. Closing takes both, so none
// is still inside `on_mail` afterwards.
EmbeddedThread::~EmbeddedThread() {
    if (recorder_) {
        recorder_->mailbox().set_listener(nullptr);
        catch_up(*recorder_, false);
        recorder_->session().close_thread(*recorder_);
    }
}

void EmbeddedThread::finish_call() {
    if (!recorder_) {
        return;
    }
    const Plan& plan = recorder_->plan();
    Gate wanted = plan.counts_ops ? counts : notes_pc;
    if (open_waits_ > 0 || recorder_->needs_poll()) {
        wanted = closed;
    } else if (plan.times_ops) {
        wanted = passes_on;
    }
    hand_over(*recorder_, wanted, wanted != closed && is_idle());
}

// Ops and frames.

template <class Work>
void EmbeddedThread::report(Work work) {
    if (is_noting_or_timing() && !is_idle()) [[likely]] {
        return guard([&](Recorder& recorder) {
            catch_up_noting(recorder, true);
            work(recorder);
        });
    }
    run([&](Recorder& recorder) {
        recorder.poll();
        if (!is_idle()) {
            work(recorder);
        }
    });
}

void EmbeddedThread::timed_step(Pc pc) {
    Recorder& recorder = *recorder_;
    if (recorder.is_inline_in<plans::timed>()) [[likely]] {
        recorder.end_op<plans::timed>();
        if (recorder.try_begin_op<plans::timed>(pc)) [[likely]] {
            return;
        }
    }
    general_step(pc);
}

[[gnu::noinline]] void EmbeddedThread::general_step(Pc pc) {
    report([&](Recorder& recorder) { recorder.step(pc); });
}

void EmbeddedThread::general_enter(FrameKey parent, FrameKey frame, Function& function,
                                   Entry entry) {
    report([&](Recorder& recorder) {
        if (recorder.top_key() != parent) {
            recorder.unwind_to(recorder.depth_of(parent));
        }
        recorder.push(frame, function, entry);
    });
}

void EmbeddedThread::general_unwind(FrameKey frame) {
    report([&](Recorder& recorder) { recorder.unwind_to(recorder.depth_of(frame)); });
}

void EmbeddedThread::describe(Pc pc, SiteInfo& info) {
    opscope_site site{info, op_, recorder_->session()};
    describe_(vm_, pc, &site);
}

// Waits.

void EmbeddedThread::block() {
    record([&](Recorder& recorder) {
        if (open_waits_++ == 0) {
            recorder.block();
        }
    });
}

void EmbeddedThread::unblock() {
    record([&](Recorder& recorder) {
        if (open_waits_ > 0) {
            if (--open_waits_ == 0) {
                recorder.unblock();
            }
        } else if (std::exchange(wait_was_cut_, false)) {
            recorder.unblock_since_last_op();
        }
    });
}

void EmbeddedThread::cut_wait() {
    open_waits_ = 0;
    wait_was_cut_ = true;
    recorder_->unblock();
}

// Frames on demand.

void EmbeddedThread::walk_on_demand(opscope_walk walk, DemandWord demand) {
    if (walk_) {
        return;
    }
    *demand.word = demand.idle;
    record([&](Recorder& recorder) {
        recorder.locate(nullptr);
        walk_ = walk;
        set_demand_word(demand);
    });
}

void EmbeddedThread::rebuild_frames(Pc /*sampled*/) {
    if (!walk_) {
        return;
    }
    recorder_->unwind_to(0);
    levels_at_walk_ = recorder_->levels();
    is_walking_ = true;
    walk_(vm_, this);
    is_walking_ = false;
    if (recorder_->session().is_out_of_memory()) {
        throw std::bad_alloc(); // It could not be thrown through the VM's code.
    }
}

// A walk does not say which runloop a frame was entered in, so a nested one that began before the
// walk takes all frames with it when it ends.
void EmbeddedThread::walk_again() {
    levels_at_walk_ = recorder_->levels();
    if (levels_at_walk_ > 0 && !is_idle()) {
        rebuild_frames(nullptr);
    }
}

void EmbeddedThread::add_frame(FrameKey frame, Function& function, Pc pc) {
    if (is_walking_) {
        guard([&](Recorder& recorder) {
            recorder.push(frame, function, Entry::resume);
            if (recorder.plan().only_samples()) {
                recorder.locate(pc);
            }
        });
    }
}

} // namespace opscope
