#include "hosts/python/forks.hpp"

// Python's header must come first.
#include "hosts/python/profiler.hpp"

#include "hosts/python/attach.hpp"

#include <unistd.h>

namespace opscope::python {
namespace {

const Frame* forking_frame = nullptr;
const Unit* forking_pc = nullptr;

bool is_inside_fork() {
    const Frame* frame = current_frame(PyThreadState_Get());
    for (frame = frame ? frame->previous : nullptr; frame != nullptr; frame = frame->previous) {
        if (frame == forking_frame && pc_of(*frame) == forking_pc) {
            return true;
        }
    }
    return false;
}

// Some versions count threads only after the handlers of `os.register_at_fork` have run.
int resume_own_threads(void* /*unused*/) {
    if (!is_inside_fork() || Py_AddPendingCall(resume_own_threads, nullptr) != 0) {
        const std::lock_guard lock(profiler().mutex());
        profiler().session().resume_own_threads();
    }
    return 0;
}

// From 3.12, `os.fork` warns if the process has other threads. A fork from any thread but the main
// one deserves that, and only the main one runs pending calls.
PyObject* before_fork(PyObject* /*unused*/, PyObject* /*unused*/) {
    if (PY_MINOR_VERSION >= 12 && gettid() == getpid() &&
        Py_AddPendingCall(resume_own_threads, nullptr) == 0) {
        forking_frame = current_frame(PyThreadState_Get());
        forking_pc = forking_frame ? pc_of(*forking_frame) : nullptr;
        std::unique_lock lock(profiler().mutex());
        profiler().session().suspend_own_threads();
        lock.unlock();
        await_switch();
    }
    Py_RETURN_NONE;
}

// With no hook to poll it, the child's recorder would never open its file.
PyObject* after_fork_in_child(PyObject* /*unused*/, PyObject* /*unused*/) {
    const std::lock_guard lock(profiler().mutex());
    if (profiler().session().settings().mode == Mode::sample) {
        for (Thread* thread : profiler().threads()) {
            guard([&] { thread->recorder().poll(); });
        }
    }
    Py_RETURN_NONE;
}

void register_with_python() {
    static PyMethodDef before{"before_fork", before_fork, METH_NOARGS, nullptr};
    static PyMethodDef after{"after_fork", after_fork_in_child, METH_NOARGS, nullptr};
    const KeepException keep;
    const Owned posix(PyImport_ImportModule("posix"));
    const Owned function(posix ? PyObject_GetAttrString(posix.get(), "register_at_fork") : nullptr);
    const Owned handlers(Py_BuildValue("{sNsN}", "before", PyCFunction_New(&before, nullptr),
                                       "after_in_child", PyCFunction_New(&after, nullptr)));
    if (function && handlers) {
        Py_XDECREF(PyObject_VectorcallDict(function.get(), nullptr, 0, handlers.get()));
    }
}

} // namespace

void keep_own_threads_out_of_forks() {
    if (profiler().session().plan().samples || profiler().session().awaits_attach()) {
        register_with_python();
    }
}

} // namespace opscope::python
