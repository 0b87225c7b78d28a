// Turns hook events into the recorder's ops and frames, in the modes that see every call.
#pragma once

#include "hosts/lua/bytecode.hpp"
#include "hosts/lua/functions.hpp"

namespace opscope::lua {

/// An error or a yield sends no event, and in the modes that count ops neither do most calls and
/// returns. So each event says where the VM is, and the frames are made to fit.
class Tracer {
public:
    /// `yield` is `coroutine.yield`.
    Tracer(Recorder& recorder, Functions& functions, Fiber& main, lua_CFunction yield)
        : recorder_(recorder), functions_(functions), main_(main), yield_(yield) {}

    /// Before each op, unless the mode is `calls`. The recorder has been polled, and is in gear
    /// `G`.
    template <Gear G>
    [[gnu::always_inline]] void on_op(Fiber& fiber) {
        Call& call = *fiber.call;
        const Instruction* pc = call.pc();
        if (&call != expected_ || word(pc) - body_ >= body_size_) [[unlikely]] {
            return arrive<G>(fiber);
        }
        run<G>(fiber, pc);
    }

    /// In mode `calls`.
    void on_call(Fiber& fiber, bool is_tail_call);
    void on_return(Fiber& fiber);
    /// In the other modes, where it is asked for only when C code is about to go on.
    void on_return_to_c(Fiber& fiber);

    void unwind_to(std::size_t depth);
    /// Pops the fiber's frames, if it has any, and all above.
    void leave(const Fiber& fiber);

    /// The code of the recorder's top frame.
    const Proto& current() const { return *frames_[recorder_.depth() - 1].proto; }

private:
    struct Frame {
        const Call* call; ///< Compared only: it may have been freed.
        const Proto* proto;
        Fiber* fiber;
        const Instruction* last;  ///< Its latest op. The top frame's is in `last_`.
        std::uint32_t fiber_base; ///< The number of frames under its fiber's first.
        bool nested;              ///< C code called it.
    };

    template <Gear G>
    [[gnu::always_inline]] void run(Fiber& fiber, const Instruction* pc) {
        last_ = pc;
        recorder_.end_op<G>();
        recorder_.begin_op<G>(pc);
        if (is_any(pc, watched_)) [[unlikely]] {
            watch<G>(fiber, pc);
        }
    }

    template <Gear G>
    [[gnu::always_inline]] void watch(Fiber& fiber, const Instruction* pc) {
        if (is_any(pc, test | iterate)) {
            expected_ = nullptr;
        } else {
            watch_rare<G>(fiber, pc);
        }
    }

    template <Gear G>
    [[gnu::noinline]] void arrive(Fiber& fiber);
    template <Gear G>
    [[gnu::noinline]] void watch_rare(Fiber& fiber, const Instruction* pc);

    bool is_top(const Call* call) const { return !frames_.empty() && frames_.back().call == call; }
    bool is_new_activation(const Fiber& fiber, const Call& call) const;
    bool is_yield(const Value& callee) const;
    void switch_to(Fiber& fiber);
    bool return_to(Fiber& fiber, Call* call);
    void resume_frames(Fiber& fiber, Call* top);
    void start(Fiber& fiber, const Call& call, const Call& place);
    void push(Fiber& fiber, const Call& call, const Call& place, Entry entry);
    void top_changed();

    // While ops run in `expected_`, past its first op, and none is `watched_`, nothing else
    // happens.
    const Call* expected_ = nullptr;
    std::uintptr_t body_ = 0;
    std::uintptr_t body_size_ = 0;
    const Instruction* last_ = nullptr;
    unsigned watched_ = 0;

    Recorder& recorder_;
    boost::container::vector<Frame> frames_;
    Functions& functions_;
    Fiber& main_;
    lua_CFunction yield_;
};

} // namespace opscope::lua
