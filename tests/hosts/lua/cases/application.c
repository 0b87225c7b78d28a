/* An application that embeds Lua: it runs a script in each of two states, then drives the script's
 * `tick` and the coroutine `task` with work of its own in between. Its allocator has data of its
 * own. */
#define _GNU_SOURCE
#include "versions.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef ODD_LAYOUT
/* Stands for a Lua whose code is not where the module expects it. */
#if LUA_VERSION_NUM >= 503
int lua_dump(lua_State* state, lua_Writer write, void* data, int strip) {
#else
int lua_dump(lua_State* state, lua_Writer write, void* data) {
#endif
    return write(state, "other", 5, data);
}
#endif

#ifdef ODD_PROGRAM
/* Stands for a Lua that runs other ops than the wrapper's self-check expects. */
int luaL_loadstring(lua_State* state, const char* text) {
    text = strstr(text, "yield") ? "return" : text;
    return luaL_loadbuffer(state, text, strlen(text), text);
}
#endif

#ifdef OWN_RESUME
/* Stands for a Lua that is linked statically, so that its calls cannot be redirected. */
#define lua_resume ((__typeof__(&lua_resume))dlsym(RTLD_NEXT, "lua_resume"))
#endif

#ifdef MORE_EXTRA_SPACE
/* Stands for a Lua with a larger LUA_EXTRASPACE: every allocator is asked for more bytes in front
 * of a thread. */
enum { more = 64 };
static struct Layer {
    lua_Alloc allocate;
    void* data;
    char* threads[64];
} layers[8], *next_layer = layers;

static void* pad(void* data, void* block, size_t old_size, size_t size) {
    struct Layer* layer = data;
    for (int i = 0; i < 64 && (block || old_size == LUA_TTHREAD); ++i) {
        if (layer->threads[i] == block && block) {
            layer->threads[i] = NULL;
            return layer->allocate(layer->data, (char*)block - more, old_size + more, 0);
        }
        if (layer->threads[i] == block) {
            char* thread = layer->allocate(layer->data, NULL, old_size, size + more);
            return layer->threads[i] = thread + more;
        }
    }
    return layer->allocate(layer->data, block, old_size, size);
}

static struct Layer* layer_of(lua_State* state) {
    void* layer = NULL;
    ((__typeof__(&lua_getallocf))dlsym(RTLD_NEXT, "lua_getallocf"))(state, &layer);
    return layer;
}

#if LUA_VERSION_NUM >= 505
lua_State* lua_newstate(lua_Alloc allocate, void* data, unsigned seed) {
#else
lua_State* lua_newstate(lua_Alloc allocate, void* data) {
#endif
    *next_layer = (struct Layer){allocate, data, {NULL}};
    __typeof__(&lua_newstate) lua_newstate = dlsym(RTLD_NEXT, "lua_newstate");
    return NEW_STATE(pad, next_layer++);
}

lua_Alloc lua_getallocf(lua_State* state, void** data) {
    *data = layer_of(state)->data;
    return layer_of(state)->allocate;
}

void lua_setallocf(lua_State* state, lua_Alloc allocate, void* data) {
    layer_of(state)->allocate = allocate;
    layer_of(state)->data = data;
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

static void work(void) {
    const clock_t end = clock() + CLOCKS_PER_SEC * 3 / 100;
    while (clock() < end) {
    }
}

static int run(const char* script) {
    long live = 0;
    void* data = NULL;
    lua_State* state = NEW_STATE(allocate, &live);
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
        work();
        RESUME(task, NULL, 0);
        work();
    }
    lua_getallocf(state, &data);
    lua_close(state);
    return data == &live && live == 0 ? 0 : 2;
}

int main(int count, char** words) {
    return count == 2 ? run(words[1]) || run(words[1]) : 2;
}
