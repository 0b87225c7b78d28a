// Which ops a dispatch stands for. CPython dispatches some ops twice and others not at all, and how
// it does so changes as code warms up. The counts must be those of the plain bytecode all the same.
#pragma once

#include "hosts/python/code.hpp"
#include "runcore/dispatch/tracker.hpp"

namespace opscope::python {

/// See `Tracker::Guide::trace`.
void trace_path(const Code& code, const Unit* from, const Unit* pc, unsigned opcode, Path& path);

} // namespace opscope::python
