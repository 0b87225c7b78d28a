// `stack_probe.stack(pid)`: the calling thread's stack as the host reads it, in a forked child or,
// for pid 0, in this process. It is a list of (code, offset), or None if it cannot be read.
#include "hosts/python/stack_reader.hpp"
#include "tests/hosts/other_process.hpp"

namespace opscope::python {
namespace {

PyObject* stack(PyObject* /*module*/, PyObject* argument) {
    const auto pid = static_cast<pid_t>(PyLong_AsLong(argument));
    CodeTable codes;
    StackReader reader(PyThreadState_Get(), mapped_c_stack(pthread_self()), codes);
    if (!(pid == 0 ? reader.read(OwnMemory{}) : reader.read(OtherProcess{pid}))) {
        Py_RETURN_NONE;
    }
    PyObject* list = PyList_New(0);
    for (const auto& [code, pc] : reader.places()) {
        const Owned place(Py_BuildValue("On", code->object(), (pc - code->begin()) * sizeof(Unit)));
        PyList_Append(list, place.get());
    }
    return list;
}

} // namespace
} // namespace opscope::python

PyMODINIT_FUNC PyInit_stack_probe() { // NOLINT(readability-identifier-naming)
    static std::array<PyMethodDef, 2> functions{{{"stack", opscope::python::stack, METH_O, ""}}};
    static PyModuleDef definition{
        PyModuleDef_HEAD_INIT, "stack_probe", nullptr, -1, functions.data(), {}, {}, {}, {}};
    return PyModule_Create(&definition);
}
