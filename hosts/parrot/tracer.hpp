// One of Parrot's threads under the dispatch wrapper.
#pragma once

#include "runcore/dispatch/wrapper.hpp"

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/stack_reader.hpp"

namespace opscope::parrot {

/// A frame's key is its context. The collector reuses a context's address, so a call is known by
/// its pc, never by its context being new.
class Tracer final : public Host {
public:
    static constexpr bool marks_ops_to_sync = false;

    Tracer(Session& session, std::string_view name)
        : recorder_(session.open_thread(*this, name)), code_(recorder_) {}

    Recorder& recorder() const { return recorder_; }

    /// An op may longjmp out of here.
    void run(Interp* interp, opcode_t* pc, const void* stack);

    template <Plan P>
    void sync() {
        if (interp_->ctx != followed_) [[unlikely]] {
            followed_ = interp_->ctx;
            follow(interp_, next_);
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

    void describe(Pc pc, SiteInfo& site) override;
    void rebuild_frames(Pc sampled) override;

private:
    [[gnu::noinline]] opcode_t* run_until_mail(Interp* interp, opcode_t* pc);

    /// The op at `pc` is about to run in the current context, which the last op may have changed.
    [[gnu::noinline]] void follow(Interp* interp, const opcode_t* pc);
    /// Makes `context` the top frame, assuming nothing of the frames that are there. It is
    /// `starting` if it has run no op.
    [[gnu::noinline]] void rebuild(Interp* interp, PMC* context, bool starting);

    /// The sub of the top frame, if it has one.
    const Sub* top_sub(Interp* interp) const;
    bool is_top(const PMC* context) const {
        return recorder_.depth() > 0 && recorder_.key_at(recorder_.depth() - 1) == word(context);
    }

    Interp* interp_ = nullptr;
    const opcode_t* next_ = nullptr; ///< The op after the last one.
    PMC* followed_ = nullptr;        ///< The context that the top frame is known to be.
    PMC* running_ = nullptr; ///< The context that the last op began in, which a sample belongs to.
    Recorder& recorder_;
    Code code_;
    StackSnapshot snapshot_;
};

} // namespace opscope::parrot
