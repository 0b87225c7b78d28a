// Asks Lua by which name a function was called, at a cost that does not grow with its caller.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

/// The name that the caller of `call` used for it; empty if Lua knows none.
std::string_view called_name(Fiber& fiber, const Call& call);

} // namespace opscope::lua
