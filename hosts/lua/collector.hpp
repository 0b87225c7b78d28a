// Lets the sampler's thread see when the garbage collector runs.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

/// Whether this Lua's state tells when its collector runs, as it does from 5.4.3.
bool is_collector_visible(Fiber& main);

/// Only where `is_collector_visible`. Any thread may ask, until the state is closed.
bool is_collecting(const Fiber& main);

} // namespace opscope::lua
