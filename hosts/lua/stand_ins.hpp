// Stands in for the functions by which a program takes Lua's hook, or resumes a coroutine from C.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

/// Returns whether the state has that library. Its table is then on top of the stack.
bool push_library(lua_State* state, const char* name);

/// Pushes a standard library's table and one of its functions, which it returns if it is plain C.
lua_CFunction push_standard(lua_State* state, const char* library, const char* name);

/// For a state that has a profiler. It leaves values on the stack, and may longjmp.
void install_stand_ins(lua_State* state);

} // namespace opscope::lua
