/* A plug-in with a Lua of its own, whose version it prints. */
#include <lauxlib.h>
#include <lualib.h>

void run(void) {
    static lua_State* state;
    if (!state) {
        luaL_openlibs(state = luaL_newstate());
    }
    /* The two versions come by different functions, so neither displaces the other's route. */
#if LUA_VERSION_NUM == 503
    luaL_loadstring(state, "print(_VERSION)");
#else
    luaL_loadbuffer(state, "print(_VERSION)", 15, "");
#endif
    lua_call(state, 0, 0);
}
