/* What differs between the versions of Lua's API that the cases use. */
#include <lauxlib.h>
#include <lualib.h>

#if LUA_VERSION_NUM >= 505
#define NEW_STATE(allocate, data) lua_newstate(allocate, data, 0)
#else
#define NEW_STATE(allocate, data) lua_newstate(allocate, data)
#endif

#if LUA_VERSION_NUM >= 504
#define RESUME(task, from, arguments) lua_resume(task, from, arguments, &(int){0})
#elif LUA_VERSION_NUM >= 502
#define RESUME(task, from, arguments) lua_resume(task, from, arguments)
#else
#define RESUME(task, from, arguments) lua_resume(task, arguments)
#endif
