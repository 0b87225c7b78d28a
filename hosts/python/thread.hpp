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

protected:
    Function& function_of(const Code& code) { return function_of(code, code.object()); }
    /// Given the code's object, the look-up need not wait for `code` to be fetched.
    Function& function_of(const Code& code, const PyCodeObject* object) {
        return recorder_.function_at(bytecode_of(object),
                                     [&]() -> Function& { return define(code); });
    }

private:
    Function& define(const Code& code);

    Recorder& recorder_;
};

} // namespace opscope::python
