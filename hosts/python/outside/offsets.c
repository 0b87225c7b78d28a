#define Py_BUILD_CORE 1
#include <Python.h>

#include <internal/pycore_dict.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>

#include "hosts/python/outside/offsets.h"

const struct PythonOffsets python_offsets = {
#if PY_MINOR_VERSION >= 13
    .first_interpreter = offsetof(_PyRuntimeState, debug_offsets.runtime_state.interpreters_head),
    .next_interpreter = offsetof(_PyRuntimeState, debug_offsets.interpreter_state.next),
    .first_thread = offsetof(_PyRuntimeState, debug_offsets.interpreter_state.threads_head),
    .is_free_threaded = offsetof(_PyRuntimeState, debug_offsets.free_threaded),
#else
    .first_interpreter = offsetof(_PyRuntimeState, interpreters.head),
    .next_interpreter = offsetof(PyInterpreterState, next),
    .first_thread = offsetof(PyInterpreterState, threads.head),
#endif
    .key_count = offsetof(PyDictKeysObject, dk_nentries),
    .log_index_size = offsetof(PyDictKeysObject, dk_log2_index_bytes),
    .index = offsetof(PyDictKeysObject, dk_indices),
};
