/* A CPython 3.11 hook that does nothing, or nothing more than read the clock. */
#include <Python.h>

#define Py_BUILD_CORE
#include <internal/pycore_frame.h>

#include "floor.h"

static int with_clock;

static int hook(PyObject* unused, PyFrameObject* frame, int event, PyObject* argument) {
    (void)unused;
    (void)argument;
    if (event == PyTrace_CALL) {
        frame->f_trace_opcodes = 1;
        frame->f_trace_lines = 0;
    }
    if (with_clock && event != PyTrace_C_CALL && event != PyTrace_C_RETURN) {
        read_clock();
    }
    return 0;
}

PyMODINIT_FUNC PyInit_python_floor(void) {
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "python_floor"};
    with_clock = getenv("FLOOR_CLOCK") != NULL;
    (getenv("FLOOR_CALLS") ? PyEval_SetProfile : PyEval_SetTrace)(hook, NULL);
    return PyModule_Create(&module);
}
