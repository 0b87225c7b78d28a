// The quick call-outs for the ops at which a frame of Lua's starts or ends.
#pragma once

#include "runcore/dispatch/stubs.hpp"
#include "runcore/record/policy.hpp"

namespace opscope::lua {

// Each is null if the plan has none.

/// For any op that can be a function's first, and does not end it.
QuickCallOut quick_enter(Plan plan);
QuickCallOut quick_return(Plan plan);
QuickCallOut quick_call(Plan plan);
QuickCallOut quick_tail_call(Plan plan);

} // namespace opscope::lua
