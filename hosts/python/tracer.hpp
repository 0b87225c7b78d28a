// Turns one thread's hook events into steps, pushes and unwinds, and derives the ops that no hook
// is shown.
#pragma once

#include "hosts/python/profiler.hpp"
#include "runcore/sample/snapshot.hpp"

namespace opscope::python {

class Tracer final : public Thread {
public:
    using Thread::Thread;

    /// The calling thread's, which lasts until the thread ends.
    static Tracer& current() { return current_ ? *current_ : open(); }

    /// For a hook before each op, in plan `P`: steps, if that is simple enough to take no call.
    template <Plan P>
    [[gnu::always_inline]] static bool try_step(const Frame& frame) try {
        Tracer* thread = current_;
        if (!thread || thread->top().frame != &frame ||
            !thread->recorder().try_step<P>(pc_of(frame))) {
            return false;
        }
        if (P.names_natives() && thread->recorder().site().traits->kind != OpKind::plain) {
            thread->look_for_native(frame);
        }
        return true;
    } catch (const std::bad_alloc&) {
        profiler().session().give_up_for_lack_of_memory();
        return true;
    }

    /// A frame starts or carries on at the RESUME where its pc is. It is quickest in plan `P`.
    template <Plan P>
    void enter(Frame& frame);
    /// An exception is thrown into a generator.
    void enter_to_throw(Frame& frame);

    /// The op at the frame's pc is about to run. Returns that pc.
    [[gnu::always_inline]] const Unit* step(Frame& frame) {
        follow(frame);
        const Unit* pc = pc_of(frame);
        recorder().step(pc);
        look_for_native(frame);
        return pc;
    }

    /// For a plan that counts no ops: follows a greenlet's switch to `frame`. Returns its op.
    const Op& notice_switch(Frame& frame) {
        follow(frame);
        return top().code->at(pc_of(frame));
    }

    /// In mode `calls`: the op at the frame's pc is about to call `callee`, or has done so.
    void on_call(Frame& frame, PyObject* callee);
    void on_native_return(Frame& frame);
    /// The same two, for a hook before each op.
    void on_op_in_mode_calls(Frame& frame);

    /// Counts the op that an EXTENDED_ARG at `pc` belongs to.
    void step_past_prefix(const Unit* pc);

    /// The frame returns, yields or is unwound.
    template <Plan P>
    void leave(Frame& frame) {
        if (recorder().is_quiet_in<P>() && top().frame == &frame && !under_top().is_relay)
            [[likely]] {
            return pop<P>();
        }
        leave_slow_path(frame);
    }

    void drop_frames() override { unwind_to(0); }

private:
    struct Activation {
        const Frame* frame = nullptr; ///< Only compared: it may be gone.
        const Code* code = nullptr;
        /// It is a suspended generator, which only passes an exception on to the frame above.
        bool is_relay = false;
    };

    static Tracer& open();

    void describe(Pc pc, SiteInfo& site) override;

    /// Adds our own record of a frame that the recorder has just pushed.
    void note_push(const Frame& frame, const Code& code) {
        activations_.push() = {&frame, &code, false};
    }

    template <Plan P>
    [[gnu::always_inline]] void pop() {
        recorder().pop<P>();
        activations_.pop();
    }

    void unwind_to(std::size_t depth) {
        if (depth < activations_.depth()) {
            recorder().unwind_to(depth);
            activations_.pop_to(depth);
        }
    }

    std::size_t depth() const { return activations_.depth(); }

    /// The activation that is on top at `depth`; an empty one at 0.
    const Activation& at_depth(std::size_t depth) const { return activations_.at(depth); }

    Activation& top() const { return activations_.top(); }
    const Activation& under_top() const { return activations_.under_top(); }

    /// Frames change without an event when recording begins, when a greenlet switches, and when an
    /// exception is thrown through `yield from`.
    void follow(Frame& frame) {
        if (top().frame != &frame) [[unlikely]] {
            resynchronise(&frame);
        }
    }

    const Code& code_for(const Frame& frame);
    template <Plan P>
    [[gnu::always_inline]] void push(Frame& frame, Entry entry);
    void look_for_native(const Frame& frame);
    void call_if_native(const Unit* op, PyObject* callee);
    void leave_slow_path(Frame& frame);
    void resynchronise(Frame* innermost);
    void locate_top();
    std::size_t depth_near_top(const Frame& frame) const;

    // The general model costs a call at every op.
    [[gnu::tls_model("initial-exec")]] static inline thread_local Tracer* current_ = nullptr;

    Stack<Activation> activations_; ///< One for each of the recorder's frames.
    bool counts_ops_ = counts_ops(profiler().session().settings().mode);
    StackSnapshot snapshot_;
};

/// For a hook of the program's, or null. Python calls no hook while it runs one.
void warn_if_python(PyObject* hook);

} // namespace opscope::python
