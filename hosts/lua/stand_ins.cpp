#include "hosts/lua/stand_ins.hpp"

#include "emitters/io/descriptor.hpp"
#include "hosts/lua/hook_profiler.hpp"
#include "hosts/lua/wrapping.hpp"
#include "runcore/session/rebind.hpp"

namespace opscope::lua {
namespace {

/// Null if the state is not being profiled. Only for a process in which the wrapper is not in use.
HookProfiler* hook_profiler_of(lua_State* state) {
    return static_cast<HookProfiler*>(Slots::find(fiber_of(state)));
}

void set_hook_from_c(lua_State* state, lua_Hook hook, int mask, int period) {
    if (HookProfiler* profiler = hook_profiler_of(state)) {
        profiler->set_hook_for_program(fiber_of(state), hook, mask, period);
    } else {
        lua_sethook(state, hook, mask, period);
    }
}

/// A yield from C sends no event, and a scheduler in C may wait for long before the next.
template <class... Arguments>
int resume_from_c(lua_State* state, Arguments... arguments) {
    const int status = lua_resume(state, arguments...);
    if (Profiler* profiler = Slots::find(fiber_of(state))) {
        const KeepErrno keep;
        profiler->after_resume(fiber_of(state));
    }
    return status;
}

void redirect_c_code() {
    const KeepErrno keep;
    decltype(&lua_resume) const resume = resume_from_c;
    static Rebinder rebinder;
    const std::array both{Rebinding{"lua_resume", reinterpret_cast<void*>(lua_resume),
                                    reinterpret_cast<void*>(resume)},
                          Rebinding{"lua_sethook", reinterpret_cast<void*>(lua_sethook),
                                    reinterpret_cast<void*>(set_hook_from_c)}};
    rebinder.rebind_loaded_code(std::span(both).first(table_wrapper().works() ? 1 : 2));
}

/// A stand-in runs the original in its own activation, so that errors and tracebacks read as they
/// would have. Its first upvalue is therefore the original's, and its second is the original.
int run_original(lua_State* state) {
    return lua_tocfunction(state, lua_upvalueindex(2))(state);
}

/// Replaces the C function on top of the stack, which has at most one upvalue.
void stand_in_for_top(lua_State* state, lua_CFunction stand_in) {
    if (!lua_getupvalue(state, -1, 1)) {
        lua_pushnil(state);
    }
    lua_insert(state, -2);
    lua_pushcclosure(state, stand_in, 2);
#if LUA_VERSION_NUM == 501
    lua_getupvalue(state, -1, 2); // The searchers have `package` as their environment.
    lua_getfenv(state, -1);
    lua_setfenv(state, -3);
    lua_pop(state, 1);
#endif
}

/// `debug.sethook` and `debug.gethook` take an optional coroutine.
Fiber& fiber_meant(lua_State* state) {
    return fiber_of(lua_isthread(state, 1) ? lua_tothread(state, 1) : state);
}

int set_hook(lua_State* state) {
    HookProfiler& profiler = *hook_profiler_of(state);
    Fiber& fiber = fiber_meant(state);
    profiler.release_hook(fiber);
    const int results = run_original(state);
    profiler.reclaim_hook(fiber);
    return results;
}

/// A program that saves and restores the hook must not be told of ours.
int get_hook(lua_State* state) {
    if (!Slots::find(fiber_of(state))->is_ours(fiber_meant(state).hook)) {
        return run_original(state);
    }
    lua_pushnil(state);
    if (has_new_vm) {
        return 1;
    }
    lua_pushliteral(state, "");
    lua_pushinteger(state, 0);
    return 3;
}

/// For `package.loadlib` and the searchers of `require`, which load a library without running it.
int load_library(lua_State* state) {
    const int results = run_original(state);
    redirect_c_code();
    return results;
}

/// `package` is on top of the stack.
void stand_in_for_searchers(lua_State* state) {
    if (push_field(state, -1, version == 501 ? "loaders" : "searchers") != LUA_TTABLE) {
        return;
    }
    const int searchers = lua_gettop(state);
    for (int index = 1; lua_rawgeti(state, searchers, index), !lua_isnil(state, -1); ++index) {
        if (lua_iscfunction(state, -1) != 0 && !lua_getupvalue(state, -1, 2)) {
            stand_in_for_top(state, load_library);
            lua_rawseti(state, searchers, index);
        }
        lua_settop(state, searchers);
    }
}

} // namespace

bool push_library(lua_State* state, const char* name) {
    return push_field(state, LUA_REGISTRYINDEX, "_LOADED") == LUA_TTABLE &&
           push_field(state, -1, name) == LUA_TTABLE;
}

lua_CFunction push_standard(lua_State* state, const char* library, const char* name) {
    if (!push_library(state, library)) {
        return nullptr;
    }
    lua_getfield(state, -1, name);
    return lua_getupvalue(state, -1, 1) ? nullptr : lua_tocfunction(state, -1);
}

void install_stand_ins(lua_State* state) {
    const int top = lua_gettop(state);
    const auto replace = [&](const char* library, const char* name, lua_CFunction stand_in) {
        lua_settop(state, top);
        const bool is_standard = push_standard(state, library, name) != nullptr;
        if (is_standard) {
            stand_in_for_top(state, stand_in);
            lua_setfield(state, -2, name);
        }
        return is_standard;
    };
    if (!table_wrapper().works()) {
        replace("debug", "sethook", set_hook);
    }
    replace("debug", "gethook", get_hook);
    if (replace("package", "loadlib", load_library)) {
        stand_in_for_searchers(state);
    }
    redirect_c_code();
}

} // namespace opscope::lua
