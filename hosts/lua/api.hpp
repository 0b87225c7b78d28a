// Lua's public API, behind one face for 5.1 to 5.5.
#pragma once

#include <lua.hpp>

// Other versions of Lua lack some of these. They are weak so that such a Lua can still load the
// module, and be told why it is refused.
#if LUA_VERSION_NUM == 501
extern "C" const char lua_ident[];
#pragma weak lua_call
#pragma weak lua_getfenv
#pragma weak lua_pcall
#pragma weak lua_setfenv
#pragma weak lua_yield
#else
#pragma weak lua_absindex
#pragma weak lua_callk
#pragma weak lua_pcallk
#pragma weak lua_yieldk
#pragma weak luaL_checkversion_
#endif
#if LUA_VERSION_NUM == 502
#pragma weak lua_getctx
#endif
#if LUA_VERSION_NUM <= 502
#pragma weak lua_insert
#else
#pragma weak lua_rotate
#endif
#pragma weak lua_ident

#if LUA_VERSION_NUM == 501
#define LUA_OK 0
#define LUA_HOOKTAILCALL 4 // Lua 5.1 has no such event: see `HookProfiler::modernise`.
#endif

namespace opscope::lua {

inline constexpr int version = LUA_VERSION_NUM;
/// Lua 5.4 brought a new interpreter. It dispatches through a table, keeps its pc in a register,
/// and looks for a hook only now and then.
inline constexpr bool has_new_vm = version >= 504;

/// Returns the type of the value.
inline int push_field(lua_State* state, int table, const char* name) {
    lua_getfield(state, table, name);
    return lua_type(state, -1);
}

inline lua_State* new_state(lua_Alloc allocate, void* data) {
#if LUA_VERSION_NUM >= 505
    return lua_newstate(allocate, data, 0);
#else
    return lua_newstate(allocate, data);
#endif
}

/// As `lua_pcall` for all results, or `lua_call`, and then `Finish` with the status. From Lua 5.2
/// the callee may yield.
template <bool Protected, int (*Finish)(lua_State*, int status)>
int call_and_finish(lua_State* state, int arguments) {
#if LUA_VERSION_NUM == 501
    if (Protected) {
        return Finish(state, lua_pcall(state, arguments, LUA_MULTRET, 0));
    }
    lua_call(state, arguments, LUA_MULTRET);
#else
#if LUA_VERSION_NUM == 502
    const auto go_on = [](lua_State* resumed) {
        return Finish(resumed, lua_getctx(resumed, nullptr));
    };
#else
    const auto go_on = [](lua_State* resumed, int status, lua_KContext) {
        return Finish(resumed, status);
    };
#endif
    if (Protected) {
        return Finish(state, lua_pcallk(state, arguments, LUA_MULTRET, 0, 0, go_on));
    }
    lua_callk(state, arguments, LUA_MULTRET, 0, go_on);
#endif
    return Finish(state, LUA_OK);
}

} // namespace opscope::lua
