// What Lua sees: the module `opscope`, and the entry through which `opscope run` loads it.
#include "hosts/lua/check_vm.hpp"
#include "hosts/lua/hook_profiler.hpp"
#include "hosts/lua/known_program.hpp"
#include "hosts/lua/stand_ins.hpp"
#include "hosts/lua/wrapping.hpp"
#include "runcore/session/refuse.hpp"

#include <cstdio>

namespace opscope::lua {
namespace {

/// One for the process, made by the first call and finished at exit.
Session& session(std::string_view options) {
    static Session* const instance = [&] {
        TableWrapper& kept = table_wrapper(); // Nothing may fail once the profile is open.
        TableWrapper wrapper;
        const Settings settings = wrapper.prepare(
            [&](Mode mode) {
                return Settings::resolve(options, {Format::pprof, mode});
            },
            *make_known_program(), is_5_4 ? treatment_of : nullptr);
        if (settings.mode == Mode::mixed && !wrapper.works()) {
            throw std::invalid_argument("under Lua's hook, mode mixed takes two runs: use `opscope "
                                        "run -m mixed --method hook`, or another mode");
        }
        auto* opened = new Session(settings, "lua", {}, Slots::follow_attach);
        wrapper.note_method(*opened, "hook");
        kept = std::move(wrapper);
        opened->set_recording(false); // Each state that starts is a region.
        return opened;
    }();
    return *instance;
}

/// Turns what `action` throws into a Lua error. That longjmps, so the text needs no destructor.
template <class Action>
void or_raise(lua_State* state, Action action) {
    std::array<char, 1024> text{};
    try {
        const KeepErrno keep;
        return action();
    } catch (const std::exception& error) {
        std::snprintf(text.data(), text.size(), "%s", error.what());
    }
    lua_pushfstring(state, "opscope: %s", text.data());
    lua_error(state);
}

Fiber& main_fiber(lua_State* state) {
    lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    Fiber& main = fiber_of(lua_tothread(state, -1));
    lua_pop(state, 1);
    return main;
}

Profiler& create_profiler(Session& session, const Profiler::Handles& handles) {
    if constexpr (is_5_4) {
        if (table_wrapper().works()) {
            return create_wrapped_profiler(session, handles);
        }
    }
    return Profiler::create<HookProfiler>(session, handles);
}

/// Null if there is no memory for it.
Profiler* profiler_of(lua_State* state, const char* options) {
    Profiler::Handles handles{&main_fiber(state), nullptr, nullptr,
                              static_cast<const Table*>(lua_topointer(state, LUA_REGISTRYINDEX))};
    Profiler* profiler = Slots::find(*handles.main);
    if (profiler) {
        return profiler;
    }
    const int top = lua_gettop(state);
    lua_checkstack(state, LUA_MINSTACK);
    handles.yield = push_standard(state, "coroutine", "yield");
    lua_newtable(state);
    handles.newest = static_cast<const Object*>(lua_topointer(state, -1));
    or_raise(state, [&] {
        Session& opened = session(options);
        opened.guard([&] { profiler = &create_profiler(opened, handles); });
    });
    if (profiler) {
        install_stand_ins(state);
    }
    lua_settop(state, top);
    return profiler;
}

/// A paused state needs its profiler at once only if `opscope attach` may come.
Profiler* profiler_to_start(lua_State* state, const Session& opened) {
    const bool is_paused = opened.settings().paused;
    Profiler* profiler = !is_paused || opened.awaits_attach() ? profiler_of(state, "") : nullptr;
    return is_paused ? nullptr : profiler;
}

int start(lua_State* state) {
    if (Profiler* profiler = profiler_of(state, luaL_optstring(state, 1, ""))) {
        profiler->start();
    }
    return 0;
}

int stop(lua_State* state) {
    if (Profiler* profiler = Slots::find(fiber_of(state))) {
        profiler->stop();
    }
    return 0;
}

int finish_profile(lua_State* state, int status, lua_KContext was_started) {
    if (was_started == 0) {
        stop(state);
    }
    return status == LUA_OK || status == LUA_YIELD ? lua_gettop(state) : lua_error(state);
}

int profile(lua_State* state) {
    luaL_checkany(state, 1);
    Profiler* profiler = profiler_of(state, "");
    const int arguments = lua_gettop(state) - 1;
    if (!profiler || profiler->is_started()) {
        lua_callk(state, arguments, LUA_MULTRET, 1, finish_profile);
        return lua_gettop(state);
    }
    profiler->start();
    return finish_profile(state, lua_pcallk(state, arguments, LUA_MULTRET, 0, 0, finish_profile),
                          0);
}

int push_module(lua_State* state) {
    constexpr std::array<luaL_Reg, 4> functions{
        {{"start", start}, {"stop", stop}, {"profile", profile}, {nullptr, nullptr}}};
    lua_newtable(state);
    luaL_setfuncs(state, functions.data(), 0);
    return 1;
}

} // namespace

/// `lua -l opscope` and an application's C code start recording; Lua code calls `start`.
extern "C" [[gnu::visibility("default")]] int luaopen_opscope(lua_State* state) {
    or_raise(state, check_vm);
    if (&fiber_of(state) == &main_fiber(state) && !lua_call_from(fiber_of(state).call)) {
        or_raise(state, [] { session(""); });
        if (Profiler* profiler = profiler_to_start(state, session(""))) {
            profiler->start();
        }
    }
    return push_module(state);
}

/// Called by the chunk in `LUA_INIT`, which is left out of the profile.
extern "C" [[gnu::visibility("default")]] int opscope_attach(lua_State* state) {
    const auto open = [] {
        const KeepErrno keep;
        check_vm();
        session("");
    };
    if (!open_or_refuse(open)) {
        return 0;
    }
    luaL_getsubtable(state, LUA_REGISTRYINDEX, "_PRELOAD");
    lua_pushcfunction(state, push_module);
    lua_setfield(state, -2, "opscope");
    if (Profiler* profiler = profiler_to_start(state, session(""))) {
        profiler->start_after(*fiber_of(state).call->previous);
    }
    return 0;
}

} // namespace opscope::lua
