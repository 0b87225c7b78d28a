// Leads any Lua to the module for its version, which is in a folder next to this library's.
//
// `opscope run` preloads it into an application and all that this starts, so it needs only libc. It
// stands in for the functions by which a state gets its libraries or code. Where Lua is linked
// statically it cannot, but there `require "opscope"` finds it.
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static const char module_file[] = "/opscope.so";

/// Only the first cause is told.
__attribute__((format(printf, 1, 2))) static void give_up(const char* format, ...) {
    static bool has_told = false;
    if (__atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED)) {
        return;
    }
    char cause[1024];
    va_list details;
    va_start(details, format);
    vsnprintf(cause, sizeof cause, format, details);
    va_end(details);
    fprintf(stderr, "opscope: %s. The program goes on, unprofiled.\n", cause);
}

/// `name` in the module for the Lua that the whole process shares; or null.
static void* find_in_module(const char* name) {
    if (dlsym(RTLD_DEFAULT, "luaJIT_setmode")) {
        give_up("cannot profile LuaJIT");
        return NULL;
    }
    const char* ident = dlsym(RTLD_DEFAULT, "lua_ident");
    const char* lua = ident ? strstr(ident, "Lua 5.") : NULL;
    if (!lua) {
        give_up("cannot profile a Lua that the program does not export");
        return NULL;
    }
    const char* version = lua + strlen("Lua ");
    Dl_info self;
    dladdr(module_file, &self);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/../%.3s%s",
             (int)(strlen(self.dli_fname) - strlen(module_file)), self.dli_fname, version,
             module_file);
    void* module = dlopen(path, RTLD_NOW);
    if (module) {
        return dlsym(module, name);
    }
    if (access(path, F_OK) == 0) {
        give_up("%s", dlerror());
    } else {
        give_up("this opscope was built without the headers of Lua %.3s", version);
    }
    return NULL;
}

EXPORTED int luaopen_opscope(void* state) {
    int (*open)(void*);
    *(void**)&open = find_in_module(__func__);
    return open ? open(state) : 0;
}

/// What to do about one of the functions below, when it is called from one place.
struct Route {
    const void* caller;
    /// A Lua that only a plug-in has loaded may be unloaded with it, and come back at another
    /// address. The route to one holds only while `count_unloads` gives `unloads`.
    bool may_move;
    unsigned long long unloads;
    int (*original)(void*, const void*, const void*, const void*, const void*);
    void (*adopt)(void* state); ///< Null to leave the state alone.
};

static int note_unloads(struct dl_phdr_info* first, size_t size, void* unloads) {
    (void)size;
    *(unsigned long long*)unloads = first->dlpi_subs;
    return 1;
}

/// How many libraries the process has unloaded so far.
static unsigned long long count_unloads(void) {
    unsigned long long unloads = 0;
    dl_iterate_phdr(note_unloads, &unloads);
    return unloads;
}

static void* base_of(const void* address) {
    Dl_info object;
    return address && dladdr(address, &object) ? object.dli_fbase : NULL;
}

/// `name` as the object at `address`, or a library that this needs, defines it; or null.
static void* find_near(const void* address, const char* name, const char* version) {
    Dl_info object;
    void* handle =
        dladdr(address, &object) ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void* found = !handle ? NULL : version ? dlvsym(handle, name, version) : dlsym(handle, name);
    if (handle) {
        dlclose(handle);
    }
    return base_of(found) == base_of(module_file) ? NULL : found;
}

/// What the caller would have reached without us. That is the Lua that the process shares, unless
/// there is none, or the caller was linked with one whose symbols have a version.
static void* find_original(const char* name, const void* caller) {
    void* shared = dlsym(RTLD_NEXT, name);
    void* own = find_near(caller, name, NULL);
    // A library without versions gives its symbol for any version, even one that does not exist.
    for (char version[] = "LUA_5.1"; own && shared && own != shared && version[6] <= '9';
         ++version[6]) {
        if (find_near(caller, name, version) == own &&
            !find_near(caller, name, "NO_SUCH_VERSION")) {
            return own;
        }
    }
    return shared ? shared : own;
}

/// Whether to adopt the states that `caller` uses. Not in the `lua` command, which loads the
/// recorder through LUA_INIT. Nor if the caller is Lua itself, or the recorder, which has states of
/// its own.
static bool should_adopt(const void* caller, const void* original) {
    const char* name = program_invocation_short_name;
    Dl_info object = {.dli_fname = ""};
    dladdr(caller, &object);
    const char* file = strrchr(object.dli_fname, '/');
    return !(strncmp(name, "lua", 3) == 0 && name[3 + strspn(name + 3, "0123456789.")] == '\0') &&
           !(file && strcmp(file, module_file) == 0) && object.dli_fbase != base_of(original);
}

/// The function that this thread last passed a call on to. If it ends by jumping to another of
/// Lua's, that seems to be called by us, and must be looked for in the same Lua.
static _Thread_local void* last_original;

static void find_route(struct Route* route, const char* name, const void* caller) {
    const bool is_from_us = base_of(caller) == base_of(module_file);
    void* original = find_original(name, is_from_us ? last_original : caller);
    *route = (struct Route){.caller = is_from_us ? NULL : caller,
                            .may_move = original != dlsym(RTLD_NEXT, name),
                            .unloads = count_unloads()};
    *(void**)&route->original = original;
    if (!original || !should_adopt(caller, original)) {
        return;
    }
    if (base_of(original) == base_of(dlsym(RTLD_DEFAULT, "lua_gettop"))) {
        *(void**)&route->adopt = find_in_module("opscope_adopt");
    } else {
        give_up("cannot profile a Lua that only a plug-in has loaded");
    }
}

static int pass_on(struct Route* kept, const char* name, const void* caller, bool adopts_first,
                   void* state, const void* const* more) {
    const int saved_errno = errno;
    if (kept->caller != caller || (kept->may_move && kept->unloads != count_unloads())) {
        find_route(kept, name, caller);
        dlerror(); // Clears the errors of our look-ups, which the program would take for its own.
    }
    const struct Route route = *kept;
    if (route.adopt && adopts_first) {
        route.adopt(state);
    }
    last_original = *(void* const*)&route.original;
    errno = saved_errno;
    const int result =
        route.original ? route.original(state, more[0], more[1], more[2], more[3]) : -1;
    if (route.adopt && !adopts_first) {
        route.adopt(state);
    }
    return result;
}

/// None of these functions takes more than five arguments, and each is passed as a pointer would
/// be. A state is adopted after it gets its libraries, but before it gets code.
#define STAND_IN(name, adopts_first)                                                               \
    EXPORTED int name(void* state, const void* a, const void* b, const void* c, const void* d) {   \
        static _Thread_local struct Route route;                                                   \
        return pass_on(&route, #name, __builtin_return_address(0), adopts_first, state,            \
                       (const void*[]){a, b, c, d});                                               \
    }

STAND_IN(luaL_openlibs, false)
STAND_IN(luaL_openselectedlibs, false)
STAND_IN(luaL_loadbuffer, true)
STAND_IN(luaL_loadbufferx, true)
STAND_IN(luaL_loadfile, true)
STAND_IN(luaL_loadfilex, true)
STAND_IN(luaL_loadstring, true)
STAND_IN(lua_load, true)
