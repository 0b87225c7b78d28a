// A Python thread and its recorder.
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
    virtual void drop_frames() { recorder_.unwind_to(0); }

    bool is_collecting() const final;

protected:
    /// The thread runs Python code with this state from now on.
    void set_state(const PyThreadState* state) { state_.store(state, std::memory_order_relaxed); }

    /// Makes the calling thread's `Kind`, and keeps it in the thread-local `current` until the
    /// thread ends. It goes with the system's thread, not with the thread state, which a library
    /// that calls back from threads of its own makes anew for each call.
    template <class Kind>
    static Kind& open_for_system_thread(Kind*& current) {
        const std::string name = name_of_caller();
        const std::lock_guard lock(mutex());
        static const pthread_key_t key = [] {
            pthread_key_t made{};
            pthread_key_create(&made, [](void* variable) {
                const std::lock_guard held(mutex());
                Kind* ending = std::exchange(*static_cast<Kind**>(variable), nullptr);
                ending->close();
                delete ending;
            });
            return made;
        }();
        current = new Kind(name, pthread_self());
        current->set_state(PyThreadState_Get());
        pthread_setspecific(key, &current);
        return *current;
    }

    Function& function_of(const Code& code) { return function_of(code, code.object()); }
    /// Given the code's object, the look-up need not wait for `code` to be fetched.
    Function& function_of(const Code& code, const PyCodeObject* object) {
        return recorder_.function_at(bytecode_of(object),
                                     [&]() -> Function& { return define(code); });
    }

private:
    static std::string name_of_caller();
    static std::mutex& mutex();

    Function& define(const Code& code);

    std::atomic<const PyThreadState*> state_{nullptr}; ///< Only compared: it may be gone.
    Recorder& recorder_;
};

} // namespace opscope::python
