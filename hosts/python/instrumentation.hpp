// What `sys.monitoring` and the JIT do to a code object in place, from CPython 3.12.
#pragma once

#include "hosts/python/vm.hpp"

#include <optional>
#include <vector>

namespace opscope::python {

/// A copy of the bytecode, with each op that a hook or the JIT has overwritten put back. It needs
/// no GIL, only that `code` stays alive. There is none if the code changed as it was read.
std::optional<std::vector<Unit>> original_bytecode(const PyCodeObject* code);

/// When a second tool arrives, CPython makes a table of the tools that listen to each op of `code`,
/// and leaves the first tool out. This makes the table beforehand, filled in. It needs the GIL.
void keep_op_listeners(PyCodeObject* code);

} // namespace opscope::python
