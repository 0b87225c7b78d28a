// What Lua sees: the module `opscope`, and the entries through which `opscope run` loads it.
#include "hosts/lua/check_vm.hpp"
#include "hosts/lua/hook_profiler.hpp"
#include "hosts/lua/known_program.hpp"
#include "hosts/lua/stand_ins.hpp"
#include "hosts/lua/wrapping.hpp"
#include "runcore/session/refuse.hpp"

#include <cstdio>
#include <cstdlib>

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
            *make_known_program(), has_new_vm ? treatment_of : nullptr);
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

Profiler& create_profiler(Session& session, const Profiler::Handles& handles) {
    if constexpr (has_new_vm) {
        if (table_wrapper().works()) {
            return create_wrapped_profiler(session, handles);
        }
    }
    return Profiler::create<HookProfiler>(session, handles);
}

/// Null if there is no memory for it.
Profiler* profiler_of(lua_State* state, const char* options) {
    Profiler::Handles handles{.main = &main_fiber_of(state), .registry = registry_of(state)};
    Profiler* profiler = Slots::find(*handles.main);
    if (profiler) {
        return profiler;
    }
    const int top = lua_gettop(state);
    lua_checkstack(state, LUA_MINSTACK);
    handles.yield = push_standard(state, "coroutine", "yield");
    lua_newtable(state); // A new object is the head of the list of all.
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

/// Null if the run is paused. The state then gets a profiler only if `opscope attach` may come.
Profiler* profiler_to_start(lua_State* state) {
    const Session& opened = session("");
    const bool is_paused = opened.settings().paused;
    Profiler* profiler = !is_paused || opened.awaits_attach() ? profiler_of(state, "") : nullptr;
    return is_paused ? nullptr : profiler;
}

int start(lua_State* state) {
    const char* options = luaL_optstring(state, 1, "");
    if (Profiler* profiler = profiler_of(state, options)) {
        session("").guard([&] { session("").check_later_options(options); });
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

int pass_on_results(lua_State* state, int status) {
    return status == LUA_OK || status == LUA_YIELD ? lua_gettop(state) : lua_error(state);
}

int stop_and_pass_on(lua_State* state, int status) {
    stop(state);
    return pass_on_results(state, status);
}

int profile(lua_State* state) {
    luaL_checkany(state, 1);
    Profiler* profiler = profiler_of(state, "");
    const int arguments = lua_gettop(state) - 1;
    if (!profiler || profiler->is_started()) {
        return call_and_finish<false, pass_on_results>(state, arguments);
    }
    profiler->start();
    return call_and_finish<true, stop_and_pass_on>(state, arguments);
}

int push_module(lua_State* state) {
    lua_newtable(state);
    for (const luaL_Reg& each : {luaL_Reg{"start", start}, {"stop", stop}, {"profile", profile}}) {
        lua_pushcfunction(state, each.func);
        lua_setfield(state, -2, each.name);
    }
    return 1;
}

/// The value from which a Lua before 5.4 has made `package.cpath`; empty if there is none.
std::string_view cpath_variable() {
    constexpr const char* versioned = version == 502 ? "LUA_CPATH_5_2" : "LUA_CPATH_5_3";
    const char* text = version > 501 ? std::getenv(versioned) : nullptr;
    text = text ? text : std::getenv("LUA_CPATH");
    return text ? text : "";
}

/// `package.cpath` as it would be if launch.cpp had not added our folder to its end.
std::string_view without_our_folder(std::string_view path) {
    const std::size_t ours = path.rfind(';');
    if (ours == std::string_view::npos || !path.ends_with("/lua/any/?.so")) {
        return path;
    }
    // Before 5.4, the `;;` that stands for Lua's own path leaves a `;` on each side of that.
    const std::string_view given = has_new_vm ? "" : cpath_variable();
    const std::string_view before = given.substr(0, given.rfind(';') + 1);
    return before == ";;" ? path.substr(1, ours - 1)
                          : path.substr(0, ours + (before.ends_with(";;") ? 1 : 0));
}

/// Lets `require` find the module with no search, and gives the program its own `package.cpath`.
void offer_module(lua_State* state) {
    if (!push_library(state, "package")) {
        return;
    }
    const int package = lua_gettop(state);
    if (push_field(state, package, "preload") == LUA_TTABLE) {
        lua_pushcfunction(state, push_module);
        lua_setfield(state, -2, "opscope");
    }
    if (push_field(state, package, "cpath") == LUA_TSTRING) {
        const std::string_view path = lua_tostring(state, -1);
        if (const std::string_view own = without_our_folder(path); own != path) {
            lua_pushlstring(state, own.data(), own.size());
            lua_setfield(state, package, "cpath");
        }
    }
}

int start_adopted(lua_State* state) {
    offer_module(state);
    if (Profiler* profiler = profiler_to_start(state)) {
        profiler->start();
    }
    return 0;
}

void open_session() {
    const KeepErrno keep;
    check_vm();
    session("");
}

} // namespace

/// `lua -l opscope` and an application's C code start recording; Lua code calls `start`.
extern "C" [[gnu::visibility("default")]] int luaopen_opscope(lua_State* state) {
    or_raise(state, check_vm);
    if (&fiber_of(state) == &main_fiber_of(state) && !lua_call_from(fiber_of(state).call)) {
        or_raise(state, [] { session(""); });
        if (Profiler* profiler = profiler_to_start(state)) {
            profiler->start();
        }
    }
    return push_module(state);
}

/// Called by the chunk in `LUA_INIT`, which is left out of the profile.
extern "C" [[gnu::visibility("default")]] int opscope_attach(lua_State* state) {
    if (!open_or_refuse(open_session)) {
        return 0;
    }
    offer_module(state);
    if (Profiler* profiler = profiler_to_start(state)) {
        profiler->start_after(*fiber_of(state).call->previous());
    }
    return 0;
}

/// Called by any/preload.c whenever an application is about to give code to a state. It raises no
/// error, and the application goes on whatever happens.
extern "C" [[gnu::visibility("default")]] void opscope_adopt(lua_State* state) {
    static const bool is_open = [] {
        try {
            open_session();
            return true;
        } catch (const std::exception& error) {
            tell_not_profiled(error.what());
            return false;
        }
    }();
    if (!is_open || lua_status(state) != LUA_OK || Slots::find(fiber_of(state)) ||
        lua_checkstack(state, 2) == 0) {
        return;
    }
    lua_pushcfunction(state, start_adopted);
    if (lua_pcall(state, 0, 0, 0) != LUA_OK) {
        session("").warn(std::string("a Lua state is not recorded: ") + lua_tostring(state, -1));
        lua_pop(state, 1);
    }
}

} // namespace opscope::lua
