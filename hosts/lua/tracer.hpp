// Turns hook events into the recorder's ops and frames, in the modes that see every call.
#pragma once

#include "hosts/lua/fiber_frames.hpp"
#include "hosts/lua/functions.hpp"
#include "hosts/lua/natives.hpp"
#include "runcore/sample/snapshot.hpp"

namespace opscope::lua {

/// An error or a yield sends no event, and in the modes that count ops neither do most calls and
/// returns. So each event says where the VM is, and the frames are made to fit.
class Tracer final : public FiberFrames {
public:
    /// `yield` is `coroutine.yield`.
    Tracer(Recorder& recorder, Functions& functions, Fiber& main, lua_CFunction yield)
        : FiberFrames(recorder, main), recorder_(recorder), functions_(functions), yield_(yield) {}

    /// Whether the next op is the one that usually follows the last, and so can be `run_usual`.
    template <Plan P>
    bool is_usual(const Fiber& fiber) const {
        return fiber.call == top().call && recorder_.is_usual(fiber.call->pc()) &&
               recorder_.is_inline_in<P>();
    }

    /// One of these two comes before each op, unless the mode is `calls`. The recorder has been
    /// polled and is in plan `P`.
    template <Plan P>
    [[gnu::always_inline]] void run_usual(Fiber& fiber) {
        const Instruction* pc = fiber.call->pc();
        recorder_.end_op<P>();
        recorder_.begin_usual_op<P>();
        follow_up<P>(fiber, pc);
    }

    template <Plan P>
    [[gnu::always_inline]] void on_op(Fiber& fiber) {
        const Call* call = fiber.call;
        const Instruction* pc = call->pc();
        if (call != top().call || !top().goes_on_at(pc)) {
            return arrive<P>(fiber);
        }
        run<P>(fiber, pc);
    }

    /// In mode `calls`. Most events are those of a C function that the top frame calls.
    template <Plan P>
    [[gnu::always_inline]] void on_call_or_return(Fiber& fiber, int event) {
        const Call& call = *fiber.call;
        if (event == LUA_HOOKRET) {
            if (call.is_lua() || call.previous() != top().call || !call.previous()->is_lua()) {
                finish<P>(fiber);
            }
            if (!call.is_lua() && call.previous() == top().call) {
                recorder_.leave_native();
            }
        } else if (call.is_lua()) {
            on_lua_call<P>(fiber, event);
        } else {
            on_c_call(fiber);
        }
    }

    /// In mode `timed`, where it is asked for only when C code is about to go on.
    void on_return_to_c(Fiber& fiber);

    /// The code of the recorder's top frame.
    const Proto& current() const { return *top().proto; }

private:
    struct Frame {
        const Call* call = nullptr;        ///< Compared only: it may have been freed.
        const Instruction* last = nullptr; ///< Its latest op.
        std::uintptr_t body = 0;           ///< The ops after the first that a hook sees.
        std::uint32_t body_size = 0;
        std::uint16_t special_ops = 0; ///< The families that `handle_special_op` must see here.
        bool nested = false;           ///< C code called it.
        const Proto* proto = nullptr;

        bool goes_on_at(const Instruction* pc) const { return word(pc) - body < body_size; }
    };

    template <Plan P>
    [[gnu::noinline]] void run(Fiber& fiber, const Instruction* pc);
    template <Plan P>
    [[gnu::noinline]] void run_slow_path(Fiber& fiber, const Instruction* pc);
    template <Plan P>
    void pass(const Instruction* pc);
    /// The op at `pc` has begun.
    template <Plan P>
    [[gnu::always_inline]] void follow_up(Fiber& fiber, const Instruction* pc) {
        if (P.only_counts() && is_any(pc, inert)) {
            return run_ahead<P>(fiber, pc);
        }
        top().last = pc;
        if (is_any(pc, top().special_ops)) [[unlikely]] {
            handle_special_op<P>(fiber, pc);
        }
    }
    template <Plan P>
    [[gnu::noinline]] void run_ahead(Fiber& fiber, const Instruction* pc);
    template <Plan P>
    [[gnu::noinline]] void handle_special_op(Fiber& fiber, const Instruction* pc);
    template <Plan P>
    [[gnu::noinline]] void arrive(Fiber& fiber);

    void on_c_call(Fiber& fiber);
    Frame& top() const { return frames_.top(); }

    bool is_yield(const Value& callee) const {
        return yield_ && native_key(callee) == word(reinterpret_cast<const void*>(yield_));
    }
    Activation activation_at(std::size_t depth) const override;
    void pop_to(std::size_t depth) override;
    void push_resumed(Fiber& fiber, std::span<const Resumed> frames) override;
    [[gnu::always_inline]] bool is_new_activation(Fiber& fiber, const Call& call);
    template <Plan P>
    [[gnu::always_inline]] void start(Fiber& fiber, const Call& call, const Call& place);
    template <Plan P>
    [[gnu::noinline]] void finish(Fiber& fiber);
    template <Plan P>
    [[gnu::noinline]] void on_lua_call(Fiber& fiber, int event);
    [[gnu::always_inline]] void note_push(const Call& call, const Call& place, bool nested);
    template <Plan P>
    [[gnu::always_inline]] void pop();

    Stack<Frame> frames_;
    Recorder& recorder_;
    Functions& functions_;
    lua_CFunction yield_;
    StackSnapshot snapshot_; ///< Of the frames that are being resumed.
};

} // namespace opscope::lua
