// A Python thread and its recorder, with the code of each frame that the recorder holds.
#pragma once

#include "hosts/python/code.hpp"
#include "runcore/record/recorder.hpp"

#include <pthread.h>

namespace opscope::python {

/// Making and destroying one takes the profiler's mutex.
class Thread : public Host {
public:
    Thread(std::string_view name, pthread_t owner);
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    virtual ~Thread() { close(); }

    /// Gives the recorder back. After that the sampler no longer calls us.
    void close();

    Recorder& recorder() const { return recorder_; }

    /// For when the stack is about to change unseen.
    virtual void drop_frames() { unwind_to(0); }

protected:
    struct Activation {
        const Frame* frame = nullptr; ///< Only compared: it may be gone.
        const Code* code = nullptr;
        const Unit* pc = nullptr; ///< What it means is up to the kind of thread.
        /// It is a suspended generator, which only passes an exception on to the frame above.
        bool is_relay = false;
    };

    void describe(Pc pc, SiteInfo& site) final;

    Function& function_of(const Code& code) { return function_of(code, code.object()); }
    /// Given the code's object, the look-up need not wait for `code` to be fetched.
    Function& function_of(const Code& code, const PyCodeObject* object) {
        return recorder_.function_at(bytecode_of(object),
                                     [&]() -> Function& { return define(code); });
    }

    /// Follows a push by the recorder.
    void pushed(const Frame* frame = nullptr, const Code* code = nullptr) {
        activations_.push() = {frame, code, nullptr, false};
    }

    template <Plan P>
    [[gnu::always_inline]] void pop() {
        recorder_.pop<P>();
        activations_.pop();
    }

    void unwind_to(std::size_t depth) {
        if (depth < activations_.depth()) {
            recorder_.unwind_to(depth);
            activations_.pop_to(depth);
        }
    }

    std::size_t depth() const { return activations_.depth(); }

    /// The activation that is on top at `depth`; an empty one at 0.
    const Activation& at_depth(std::size_t depth) const { return activations_.at(depth); }

    Activation& top() const { return activations_.top(); }
    const Activation& under_top() const { return activations_.under_top(); }

private:
    Function& define(const Code& code);

    Recorder& recorder_;
    Stack<Activation> activations_;
};

} // namespace opscope::python
