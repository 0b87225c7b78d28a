// Makes the dispatch wrapper the runloop of Parrot's `fast` and `profiling` runcores. They keep
// their names, which a program can see and by which a new thread finds its runcore.
#include "hosts/parrot/settings.hpp"
#include "runcore/dispatch/wrapper.hpp"
#include "runcore/session/refuse.hpp"

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/frames.hpp"

namespace opscope::parrot {
namespace {

Session* open_session(bool asked_for_profiling) {
    const KeepErrno keep;
    Session* session = nullptr;
    open_or_refuse([&] { session = new Session(choose_settings(asked_for_profiling), "parrot"); },
                   [](int status) { std::exit(status); });
    return session;
}

/// Every interpreter is born on `fast`, so the session waits for the first op, by when the runcore
/// has been chosen. Never destroyed: Parrot's threads outlive `exit`, which finishes it. Null in a
/// child that was refused.
Session* session_for(const Parrot_runcore_t& core) {
    static Session* const instance = open_session(core.id == PARROT_PROFILING_CORE);
    return instance;
}

std::string next_thread_name() {
    static std::atomic<unsigned> count{0};
    const unsigned number = count++;
    return number == 0 ? "main" : "thread " + std::to_string(number);
}

class Thread final : public Host {
public:
    static constexpr bool marks_watched_ops = false;

    explicit Thread(Session& session)
        : recorder_(session.open_thread(*this, next_thread_name())), code_(recorder_),
          frames_(recorder_, code_) {}

    /// An op may longjmp out of here.
    void run(Interp* interp, opcode_t* pc, const void* stack) {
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
            recorder_.guard(
                [&] { frames_.rebuild(interp, interp->ctx, Frames::is_starting(interp, pc)); });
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

    template <Plan P>
    void sync() {
        if (interp_->ctx != followed_) [[unlikely]] {
            followed_ = interp_->ctx;
            frames_.follow(interp_, next_);
        }
    }

    template <Plan P>
    static Pc pc_of(const opcode_t* pc) {
        return pc;
    }

    opcode_t* dispatch(opcode_t* pc) {
        Interp* const interp = interp_;
        running_ = interp->ctx;
        fields(running_).current_pc = pc;
        next_ = DO_OP(pc, interp);
        return pc;
    }

    void describe(Pc pc, SiteInfo& site) override {
        const auto* op = static_cast<const opcode_t*>(pc);
        // An op that has run may have left its segment.
        const Sub* sub = holds(*interp_->code, op) ? nullptr : frames_.top_sub(interp_);
        PackFile_ByteCode& segment = sub ? *sub->seg : *interp_->code;
        if (holds(segment, op)) {
            code_.describe(interp_, segment, op, site);
        } else {
            site.op = "[unknown]";
        }
    }

    void rebuild_frames(Pc sampled) override {
        followed_ = nullptr;
        if (!running_) {
            recorder_.unwind_to(0);
            return;
        }
        frames_.rebuild(interp_, running_, false);
        recorder_.locate(sampled);
    }

private:
    /// Parrot's ops are so cheap that the wrapper's few stores would show, even while stopped.
    [[gnu::noinline]] opcode_t* run_until_mail(Interp* interp, opcode_t* pc) {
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

    Interp* interp_ = nullptr;
    const opcode_t* next_ = nullptr; ///< The op after the last one.
    PMC* followed_ = nullptr;        ///< The context that the top frame is known to be.
    PMC* running_ = nullptr; ///< The context that the last op began in, which a sample belongs to.
    Recorder& recorder_;
    Code code_;
    Frames frames_;
};

opcode_t* run_ops(Interp* interp, Parrot_runcore_t* core, opcode_t* pc) {
    thread_local Thread* thread = nullptr;
    if (Session* const session = session_for(*core); session && !thread) {
        session->guard([&] { thread = new Thread(*session); });
    }
    if (!thread) {
        while (pc) { // As Parrot's `fast` does.
            fields(interp->ctx).current_pc = pc;
            DO_OP(pc, interp);
        }
        return nullptr;
    }
    thread->run(interp, pc, __builtin_frame_address(0));
    return nullptr;
}

} // namespace

/// Called whenever `interp` has switched to a runcore.
extern "C" [[gnu::visibility("default")]] void opscope_parrot_attach(Interp* interp) {
    make_room_for_our_descriptors(); // Parrot starts a thread before its first op.
    Parrot_runcore_t& core = *interp->run_core;
    if (core.id == PARROT_FAST_CORE || core.id == PARROT_PROFILING_CORE) {
        core.runops = run_ops;
    } else if (Session* const session = session_for(core)) {
        session->guard([&] {
            session->warn("ops that run under Parrot's '" +
                          std::string(core.name->strstart, core.name->bufused) +
                          "' runcore are not recorded: use the default runcore, without tracing");
        });
    }
}

} // namespace opscope::parrot
