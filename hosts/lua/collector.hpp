// Lets the sampler's thread see when the garbage collector of Lua 5.4 runs.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

/// Whether this Lua shows it: from 5.4.3.
bool is_collector_visible(Fiber& main);

/// For such a Lua. Any thread may ask, until the state is closed.
bool is_collecting(const Fiber& main);

} // namespace opscope::lua
