/* An application that embeds Lua: it runs a script in each of two states, then drives the script's
 * `tick` and the coroutine `task` with pauses in between. Its allocator has data of its own. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef ODD_LAYOUT
/* Stands for a Lua whose code is not where the module expects it. */
int lua_dump(lua_State* state, lua_Writer write, void* data, int strip) {
    return write(state, "other", 5, data) + 0 * strip;
}
#endif

static void* allocate(void* live, void* block, size_t old_size, size_t size) {
    *(long*)live += (long)size - (block ? (long)old_size : 0);
    if (size == 0) {
        free(block);
        return NULL;
    }
    return realloc(block, size);
}

static void resume(lua_State* task) {
#if LUA_VERSION_NUM == 504
    int results = 0;
    lua_resume(task, NULL, 0, &results);
#else
    lua_resume(task, NULL, 0);
#endif
}

static int run(const char* script) {
    long live = 0;
    void* data = NULL;
    lua_State* state = lua_newstate(allocate, &live);
    luaL_openlibs(state);
    lua_State* task = lua_newthread(state);
    if (luaL_dofile(state, script)) {
        fprintf(stderr, "%s\n", lua_tostring(state, -1));
        return 1;
    }
    lua_getglobal(task, "task");
    for (int i = 0; i < 3; ++i) {
        lua_getglobal(state, "tick");
        lua_pcall(state, 0, 0, 0);
        usleep(30000);
        resume(task);
        usleep(30000);
    }
    lua_getallocf(state, &data);
    lua_close(state);
    return data == &live && live == 0 ? 0 : 2;
}

int main(int count, char** words) {
    return count == 2 ? run(words[1]) || run(words[1]) : 2;
}
