// Decides whether the Lua that loaded us is one whose private structures we can read.
#pragma once

#include "hosts/lua/vm.hpp"

#include <string>

namespace opscope::lua {

/// Throws `std::runtime_error`, naming the Lua, if we cannot read them. Any Lua may call it.
void check_vm();

/// The running Lua's `LUA_EXTRASPACE`: how far into its block a fiber lies. Call `check_vm` first.
std::size_t extra_space();

} // namespace opscope::lua
