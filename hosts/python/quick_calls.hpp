// The quick call-outs for the ops at which a frame of CPython's starts, calls or ends.
#pragma once

#include "runcore/dispatch/stubs.hpp"
#include "runcore/record/policy.hpp"

namespace opscope::python {

/// Null if the plan has none.
QuickCallOut quick_enter(Plan plan);
QuickCallOut quick_leave(Plan plan);
QuickCallOut quick_call(Plan plan);
/// For an op that may come before its frame's RESUME, where there is nothing to do.
QuickCallOut quick_prologue(Plan plan);

} // namespace opscope::python
