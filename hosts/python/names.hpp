// Reads the names of Python's code, modules and threads as text.
#pragma once

#include "hosts/python/vm.hpp"

#include <vector>

namespace opscope::python {

/// UTF-8, with the bytes of an undecodable file name restored. It needs no GIL.
std::string text_of(PyObject* string);

/// The module that an audit event announces the import of; empty for any other event.
std::string module_imported(std::string_view event, PyObject* arguments);

/// The name that `threading` has for a thread. `first` is its outermost frame, or null.
std::string thread_name(const PyThreadState* state, const Frame* first);

/// The `thread_name`s of the running threads that `threading` did not start, but for the main one
/// and the caller. It needs the GIL.
std::vector<std::string> unnamed_threads();

} // namespace opscope::python
