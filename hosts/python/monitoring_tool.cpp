#include "hosts/python/monitoring_tool.hpp"

#include <structmember.h>

#include <array>
#include <stdexcept>

namespace opscope::python {
namespace {

constexpr int public_ids = 6;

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

} // namespace

// The ids that are not set aside come first, so that the program can still use cProfile.
MonitoringTool::MonitoringTool()
    : module_(checked(Py_XNewRef(PySys_GetObject("monitoring")))),
      callable_type_(make_callable_type()) {
    for (const int id : {4, 3, 5, 2}) {
        if (Owned(PyObject_CallMethod(module_.get(), "use_tool_id", "is", id, "opscope"))) {
            id_ = id;
            return;
        }
        PyErr_Clear();
    }
    throw std::runtime_error("sys.monitoring has no tool id left");
}

long MonitoringTool::listen(const char* event, vectorcallfunc callback) {
    const Owned events = checked(PyObject_GetAttrString(module_.get(), "events"));
    const long bit = PyLong_AsLong(checked(PyObject_GetAttrString(events.get(), event)).get());
    if (callback != nullptr) {
        const Owned callable =
            checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(callable_type_.get()), 0));
        reinterpret_cast<Callable*>(callable.get())->call = callback;
        checked(PyObject_CallMethod(module_.get(), "register_callback", "ilO", id_, bit,
                                    callable.get()));
    }
    return bit;
}

void MonitoringTool::set_events(long events) {
    checked(PyObject_CallMethod(module_.get(), "set_events", "il", id_, events));
}

PyObject* MonitoringTool::disable() const {
    return checked(PyObject_GetAttrString(module_.get(), "DISABLE")).release();
}

bool MonitoringTool::has_company() const {
    for (int id = 0; id < public_ids; ++id) {
        if (id != id_ &&
            checked(PyObject_CallMethod(module_.get(), "get_tool", "i", id)).get() != Py_None) {
            return true;
        }
    }
    return false;
}

} // namespace opscope::python
