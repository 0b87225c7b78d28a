// Asks the interpreter for the text of code where reading its file would not give that. All need
// the GIL, and may run Python code unrecorded.
#pragma once

// Python's header must come first.
#include "hosts/python/vm.hpp"

#include <optional>
#include <string>
#include <vector>

namespace opscope::python {

/// The bytes of a source as the compiler reads them. Nothing if that is as UTF-8.
std::optional<std::string> decoded_by_compiler(std::string_view bytes);

/// What a notebook or the like has put in `linecache` under that name.
std::optional<std::string> text_in_linecache(PyObject* file);

/// What the loader gives, if one is about to run a module.
std::optional<std::string> text_from_loader();

/// Of the modules that have been imported.
std::vector<std::string> files_of_modules();

} // namespace opscope::python
