// Where the fields lie in those private structures whose headers compile only as C.
#pragma once

#include <stddef.h> // NOLINT(modernize-deprecated-headers): it is C.

#ifdef __cplusplus
extern "C" {
#endif

struct PythonOffsets {
    // Before 3.13, these three are the offsets themselves. From then on they can change within a
    // series, and these say where in `_PyRuntime` the interpreter tells them.
    size_t first_interpreter; ///< In `_PyRuntime`.
    size_t next_interpreter;
    size_t first_thread;
    size_t is_free_threaded; ///< Likewise; 0 before 3.13.

    // In the keys of a dictionary. The entries follow the index.
    size_t key_count;
    size_t log_index_size;
    size_t index;
};

extern const struct PythonOffsets python_offsets;

#ifdef __cplusplus
}
#endif
