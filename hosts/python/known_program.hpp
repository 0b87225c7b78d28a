// The program with which the dispatch wrapper checks itself on CPython.
#pragma once

#include "runcore/dispatch/self_check.hpp"

#include <memory>

namespace opscope::python {

/// It needs the GIL for as long as it lives.
std::unique_ptr<KnownProgram> make_known_program();

} // namespace opscope::python
