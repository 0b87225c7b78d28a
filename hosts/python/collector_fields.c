// The interpreter's state is private, and its headers compile only as C.
#define Py_BUILD_CORE 1
#include <Python.h>

#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>

#include "hosts/python/collector_fields.h"

struct CollectorFields collector_fields(void) {
    const PyInterpreterState* interpreter = PyInterpreterState_Main();
#if PY_MINOR_VERSION >= 12
    const struct _gil_runtime_state* gil = interpreter->ceval.gil;
#else
    const struct _gil_runtime_state* gil = &_PyRuntime.ceval.gil;
#endif
    const struct CollectorFields fields = {&interpreter->gc.enabled, &interpreter->gc.collecting,
                                           (const void* const*)&gil->last_holder};
    return fields;
}
