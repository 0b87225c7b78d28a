// The hooks of CPython 3.12 and later: a tool of `sys.monitoring`.
#include "hosts/python/hooked_thread.hpp"

#include <structmember.h>

namespace opscope::python {
namespace {

/// Whether the event should go on being raised at this op.
using Handler = bool (*)(HookedThread& thread, Frame& frame);

PyObject* disable = nullptr;

// What a callback returns is immortal, so it needs no new reference.
template <Handler handle>
PyObject* callback(PyObject* /*unused*/, PyObject* const* /*unused*/, std::size_t /*unused*/,
                   PyObject* /*unused*/) {
    return handle(HookedThread::current(), *current_frame(PyThreadState_Get())) ? Py_None : disable;
}

template <Gear G, bool by_block>
bool on_enter(HookedThread& thread, Frame& frame) {
    thread.enter<G>(frame, by_block);
    return true;
}

bool on_throw(HookedThread& thread, Frame& frame) {
    thread.enter_to_throw(frame);
    return true;
}

template <Gear G>
bool on_leave(HookedThread& thread, Frame& frame) {
    thread.leave<G>(frame);
    return true;
}

bool on_raise(HookedThread& thread, Frame& frame) {
    thread.raised(frame);
    return true;
}

template <Gear G>
bool on_op(HookedThread& thread, Frame& frame) {
    if (!HookedThread::try_step<G>(frame)) [[unlikely]] {
        thread.step(frame);
    }
    return true;
}

bool on_op_of_block(HookedThread& thread, Frame& frame) {
    return thread.step_into_block(frame).watched;
}

/// The cheapest thing to call: a built-in function would check the recursion limit, and so could
/// also fail where the program does not.
struct Callable {
    PyObject base;
    vectorcallfunc call;
};

Owned checked(PyObject* result) {
    if (result == nullptr) {
        PyErr_Clear();
        throw std::runtime_error("sys.monitoring refused our hooks");
    }
    return Owned(result);
}

Owned make_callable_type() {
    static std::array<PyMemberDef, 2> members{
        {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Callable, call), READONLY, nullptr}}};
    std::array<PyType_Slot, 3> slots{{{Py_tp_members, members.data()},
                                      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)}}};
    PyType_Spec spec{"opscope.Hook", sizeof(Callable), 0,
                     Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
    return checked(PyType_FromSpec(&spec));
}

class Monitoring final : public Driver {
public:
    explicit Monitoring(Gear gear) {
        claim_tool();
        for_hooks_in(gear, [&](auto known) { listen_in<known>(gear == Gear::count); });
    }

    void start() override { set_events(events_); }
    void stop() override { set_events(0); }

private:
    template <Gear G>
    void listen_in(bool by_block) {
        for (const char* event : {"PY_START", "PY_RESUME"}) {
            listen(event, by_block ? callback<on_enter<G, true>> : callback<on_enter<G, false>>);
        }
        listen("PY_THROW", callback<on_throw>);
        for (const char* event : {"PY_RETURN", "PY_YIELD", "PY_UNWIND"}) {
            listen(event, callback<on_leave<G>>);
        }
        if (by_block) {
            disable = checked(PyObject_GetAttrString(module_.get(), "DISABLE")).release();
            listen("INSTRUCTION", callback<on_op_of_block>);
            listen("RAISE", callback<on_raise>);
        } else if (counts_ops(G)) {
            listen("INSTRUCTION", callback<on_op<G>>);
        }
    }

    /// The ids that are not set aside come first, so that the program can still use cProfile.
    void claim_tool() {
        for (const int tool : {4, 3, 5, 2}) {
            if (Owned(PyObject_CallMethod(module_.get(), "use_tool_id", "is", tool, "opscope"))) {
                tool_ = tool;
                return;
            }
            PyErr_Clear();
        }
        throw std::runtime_error("sys.monitoring has no tool id left");
    }

    void listen(const char* name, vectorcallfunc call) {
        const Owned events = checked(PyObject_GetAttrString(module_.get(), "events"));
        const long event = PyLong_AsLong(checked(PyObject_GetAttrString(events.get(), name)).get());
        const Owned callable =
            checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type_.get()), 0));
        reinterpret_cast<Callable*>(callable.get())->call = call;
        checked(PyObject_CallMethod(module_.get(), "register_callback", "ilO", tool_, event,
                                    callable.get()));
        events_ |= event;
    }

    void set_events(long events) {
        checked(PyObject_CallMethod(module_.get(), "set_events", "il", tool_, events));
    }

    Owned module_ = checked(Py_XNewRef(PySys_GetObject("monitoring")));
    Owned type_ = make_callable_type();
    int tool_ = 0;
    long events_ = 0;
};

} // namespace

std::unique_ptr<Driver> make_hooks(Gear gear) {
    return std::make_unique<Monitoring>(gear);
}

} // namespace opscope::python
