// A scope in which our own calls of Python code are not recorded, nor shown to the program's hooks.
#pragma once

// Python's header must come first.
#include "hosts/python/vm.hpp"

#include "runcore/dispatch/cursor.hpp"

namespace opscope::python {

class Unrecorded {
public:
    Unrecorded() {
        ++depth_;
        thread_cursor = &no_cursor; // The first call-out after the scope sets it again.
        PyThreadState_EnterTracing(PyThreadState_Get());
    }
    Unrecorded(const Unrecorded&) = delete;
    Unrecorded& operator=(const Unrecorded&) = delete;
    ~Unrecorded() {
        PyThreadState_LeaveTracing(PyThreadState_Get());
        --depth_;
    }

    static bool is_open() { return depth_ > 0; }

private:
    KeepException keep_;
    NoCollection no_collection_;
    [[gnu::tls_model("initial-exec")]] static inline thread_local int depth_ = 0;
};

} // namespace opscope::python
