/* A Lua hook that does nothing, or nothing more than read the clock. */
#include <lua.h>

#include "floor.h"

static void empty_hook(lua_State* state, lua_Debug* event) {
    (void)state;
    (void)event;
}

static void clock_hook(lua_State* state, lua_Debug* event) {
    empty_hook(state, event);
    read_clock();
}

int luaopen_lua_floor(lua_State* state) {
    const int events = getenv("FLOOR_CALLS") ? LUA_MASKCALL | LUA_MASKRET : LUA_MASKCOUNT;
    lua_sethook(state, getenv("FLOOR_CLOCK") ? clock_hook : empty_hook, events, 1);
    return 0;
}
