/* A C module that does what schedulers and signal libraries do. */
#include "versions.h"
#include <signal.h>
#include <time.h>

static lua_State* signalled;

static void run_handler(lua_State* state, lua_Debug* event) {
    (void)event;
    lua_sethook(state, NULL, 0, 0);
    lua_getglobal(state, "on_signal");
    lua_call(state, 0, 0);
}

static void postpone(int number) {
    (void)number;
    lua_sethook(signalled, run_handler, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

/* Raises a signal, for which the global `on_signal` runs in the state that loaded the module. */
static int raise_signal(lua_State* state) {
    (void)state;
    signal(SIGUSR1, postpone);
    return raise(SIGUSR1);
}

static lua_Integer events;

static void count_event(lua_State* state, lua_Debug* event) {
    (void)state, (void)event;
    ++events;
}

/* Sets a hook for every nth op, or for 0 removes it. Returns how often it has been called. */
static int count_ops(lua_State* state) {
    const int period = (int)luaL_checkinteger(state, 1);
    lua_sethook(state, period ? count_event : NULL, LUA_MASKCOUNT, period);
    lua_pushinteger(state, events);
    return 1;
}

static int yield(lua_State* state) {
    return lua_yield(state, 0);
}

static void yield_from_hook(lua_State* state, lua_Debug* event) {
    (void)event;
    lua_yield(state, 0);
}

/* Makes a coroutine yield at every nth op, or for 0 never. */
static int preempt(lua_State* state) {
    const int period = (int)luaL_checkinteger(state, 2);
    lua_sethook(lua_tothread(state, 1), period ? yield_from_hook : NULL, LUA_MASKCOUNT, period);
    return 0;
}

/* Runs a coroutine to its end, and works for some seconds of CPU time after each yield. */
static int drive(lua_State* state) {
    lua_State* task = lua_tothread(state, 1);
    while (RESUME(task, state, 0) == LUA_YIELD) {
        const clock_t end = clock() + (clock_t)(lua_tonumber(state, 2) * CLOCKS_PER_SEC);
        while (clock() < end) {
        }
    }
    return 0;
}

int luaopen_scheduler(lua_State* state) {
    const luaL_Reg functions[] = {{"raise", raise_signal}, {"count_ops", count_ops},
                                  {"yield", yield},        {"preempt", preempt},
                                  {"drive", drive},        {NULL, NULL}};
    signalled = state;
    lua_newtable(state);
    for (const luaL_Reg* each = functions; each->name; ++each) {
        lua_pushcfunction(state, each->func);
        lua_setfield(state, -2, each->name);
    }
    return 1;
}
