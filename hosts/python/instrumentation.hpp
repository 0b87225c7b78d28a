// Works round a fault in how `sys.monitoring` instruments code, from CPython 3.12.
#pragma once

#include "hosts/python/vm.hpp"

namespace opscope::python {

/// When a second tool arrives, CPython makes a table of the tools that listen to each op of `code`,
/// and leaves the first tool out. This makes the table beforehand, filled in. It needs the GIL.
void keep_op_listeners(PyCodeObject* code);

} // namespace opscope::python
