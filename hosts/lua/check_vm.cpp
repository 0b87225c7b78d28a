#include "hosts/lua/check_vm.hpp"

#include "hosts/lua/bytecode.hpp"
#include "lineinfo/hash.hpp"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

// Only LuaJIT has this, which tells it from Lua 5.1. It is never called.
extern "C" [[gnu::weak]] void luaJIT_setmode();

namespace opscope::lua {
namespace {

constexpr std::string_view own_name = LUA_VERSION;
constexpr std::string_view probe_source = "local probe = ...\n\nprobe()\nreturn";
constexpr int probe_period = 0x5a5a5a;

std::string running_lua() {
    if (luaJIT_setmode != nullptr) {
        return "LuaJIT";
    }
    const char* const ident = lua_ident;
    const char* name = ident ? std::strstr(ident, "Lua 5.") : nullptr;
    return name ? std::string(name, own_name.size()) : std::string(own_name);
}

#if LUA_VERSION_NUM == 501

/// Lua 5.1 cannot be asked. Only the size of its numbers matters, which `check_calls` covers.
bool numbers_fit(lua_State* /*state*/) {
    return true;
}

bool stack_limit_fits(lua_State* /*state*/) {
    return true;
}

#else

bool numbers_fit(lua_State* state) {
    const lua_CFunction check = [](lua_State* inside) {
        luaL_checkversion(inside);
        return 0;
    };
    lua_pushcfunction(state, check);
    return lua_pcall(state, 0, 0, 0) == LUA_OK;
}

/// The registry's index, the first that `lua_absindex` leaves as it is, lies below the largest
/// stack.
bool stack_limit_fits(lua_State* state) {
    return lua_absindex(state, LUA_REGISTRYINDEX) == LUA_REGISTRYINDEX &&
           lua_absindex(state, LUA_REGISTRYINDEX + 1) != LUA_REGISTRYINDEX + 1;
}

#endif

/// The activation follows `short_src` in a `lua_Debug`, which may thus be larger than ours.
bool debug_record_fits(lua_State* state) {
    const lua_CFunction check = [](lua_State* inside) {
        std::array<lua_Debug, 64> room{};
        lua_getstack(inside, 0, room.data());
        lua_pushboolean(inside, room[0].i_ci != decltype(lua_Debug::i_ci){});
        return 1;
    };
    lua_pushcfunction(state, check);
    const bool fits = lua_pcall(state, 0, 1, 0) == LUA_OK && lua_toboolean(state, -1) != 0;
    lua_settop(state, 0);
    return fits;
}

void ignore_event(lua_State* /*state*/, lua_Debug* /*event*/) {}

bool fiber_fits(lua_State* state) {
    const Fiber& fiber = fiber_of(state);
    lua_sethook(state, ignore_event, LUA_MASKRET | LUA_MASKCOUNT, probe_period);
    return fiber.type == LUA_TTHREAD && fiber.call == fiber.bottom() && !fiber.call->is_lua() &&
           fiber.hook == ignore_event && fiber.hook_mask == (LUA_MASKRET | LUA_MASKCOUNT) &&
           fiber.hook_period == probe_period && fiber.hook_countdown == probe_period &&
           &main_fiber_of(state) == &fiber;
}

/// Checks the function on top of the stack. No pointer is followed before its neighbours fit.
bool proto_fits(lua_State* state) {
    std::string dump;
    const lua_Writer append = [](lua_State*, const void* bytes, std::size_t size, void* text) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
        return 0;
    };
#if LUA_VERSION_NUM >= 503
    lua_dump(state, append, &dump, 1);
#else
    lua_dump(state, append, &dump);
#endif
    const Proto& proto = *static_cast<const Closure*>(lua_topointer(state, -1))->proto;
    if (proto.type != Proto::type_tag || proto.upvalue_count != (version == 501 ? 0 : 1) ||
        proto.local_count != 1 || proto.size < 4 || proto.size > 8 ||
        proto.line_count != proto.size) {
        return false;
    }
    const std::string_view code(reinterpret_cast<const char*>(proto.code),
                                proto.size * sizeof(Instruction));
    return dump.find(code) != std::string::npos && proto.source->text() == probe_source &&
           proto.locals[0].name->text() == "probe";
}

/// Called by `probe_source`.
int check_calls(lua_State* state) {
    const Call& own = *fiber_of(state).call;
    lua_Debug info;
    lua_getstack(state, 1, &info);
    lua_getinfo(state, "lf", &info);
#if LUA_VERSION_NUM == 501
    const Call& caller = fiber_of(state).bottom()[info.i_ci];
#else
    const Call& caller = *reinterpret_cast<const Call*>(info.i_ci);
#endif
    const bool fits = own.previous() == &caller && !own.is_lua() && own.function->is_c_closure() &&
                      caller.is_lua() && &caller.closure() == lua_topointer(state, -1) &&
                      caller.proto().holds(caller.pc()) && is_any(caller.pc(), call) &&
                      caller.registers() + register_a(*caller.pc()) == own.function &&
                      static_cast<int>(line_of(caller.proto(), caller.pc())) == info.currentline;
    *static_cast<bool*>(lua_touserdata(state, lua_upvalueindex(1))) = fits;
    return 0;
}

bool table_fits(lua_State* state) {
    const lua_CFunction make = [](lua_State* inside) {
        lua_newtable(inside);
        lua_pushlightuserdata(inside, inside);
        lua_setfield(inside, -2, "probe");
        return 1;
    };
    lua_pushcfunction(state, make);
    const auto* table = lua_pcall(state, 0, 1, 0) == LUA_OK
                            ? static_cast<const Table*>(lua_topointer(state, -1))
                            : nullptr;
    const bool fits = table && table->log_entries == 0 && !table->array && table->entries &&
                      table->entries->value_pointer == state &&
                      static_cast<const String*>(table->entries->key_pointer)->text() == "probe";
    lua_settop(state, 0);
    return fits;
}

bool structures_fit(lua_State* state) {
    if (!table_fits(state) || !fiber_fits(state) ||
        luaL_loadstring(state, probe_source.data()) != LUA_OK || !proto_fits(state)) {
        return false;
    }
    bool calls_fit = false;
    lua_pushlightuserdata(state, &calls_fit);
    lua_pushcclosure(state, check_calls, 1);
    return lua_pcall(state, 1, 0, 0) == LUA_OK && calls_fit;
}

struct Build {
    const char* difference = nullptr; ///< From the headers that we were built with.
    std::size_t extra_space = 0;
};

/// An allocator that stores its next block in `*first_block` whenever that is null.
void* allocate(void* first_block, void* block, std::size_t /*old_size*/, std::size_t size) {
    if (size == 0) {
        std::free(block);
        return nullptr;
    }
    block = std::realloc(block, size);
    if (void*& first = *static_cast<void**>(first_block); !first) {
        first = block;
    }
    return block;
}

std::size_t measure_extra_space(lua_State* state, void*& first_block) {
    const lua_CFunction make_fiber = [](lua_State* inside) {
        *static_cast<void**>(lua_touserdata(inside, 1)) = nullptr;
        lua_newthread(inside);
        return 1;
    };
    lua_gc(state, LUA_GCSTOP, 0); // A collection would allocate too.
    lua_pushcfunction(state, make_fiber);
    lua_pushlightuserdata(state, &first_block);
    if (lua_pcall(state, 1, 1, 0) != LUA_OK) {
        throw std::bad_alloc();
    }
    const std::size_t offset = word(lua_tothread(state, -1)) - word(first_block);
    lua_settop(state, 0);
    return offset;
}

/// Works in a state of its own, so the program's heap and hooks stay as they are.
Build examine() {
    void* first_block = nullptr;
    const std::unique_ptr<lua_State, void (*)(lua_State*)> owner(new_state(allocate, &first_block),
                                                                 lua_close);
    lua_State* state = owner.get();
    if (!state) {
        throw std::bad_alloc();
    }
    const std::size_t extra_space = measure_extra_space(state, first_block);
    return {!numbers_fit(state)         ? "its number types (LUA_32BITS) are not"
            : !stack_limit_fits(state)  ? "its LUAI_MAXSTACK is not"
            : !debug_record_fits(state) ? "its LUA_IDSIZE is not"
            : !structures_fit(state)    ? "its structures are not laid out"
                                        : nullptr,
            extra_space};
}

const Build& build() {
    static const Build examined = examine();
    return examined;
}

} // namespace

void check_vm() {
    const std::string name = running_lua();
    if (name != own_name) {
        const bool is_known = name >= "Lua 5.1" && name <= "Lua 5.5";
        throw std::runtime_error(
            "cannot profile " + name +
            (is_known ? " with the module for " + std::string(own_name) + ": load the one for " +
                            name + ", which is built wherever its headers are installed"
                      : ": run the program with Lua 5.1 to 5.5"));
    }
    if (build().difference) {
        throw std::runtime_error("cannot profile this build of " + name + ": " +
                                 build().difference +
                                 " as in " LUA_RELEASE ", for which opscope was built");
    }
}

std::size_t extra_space() {
    return build().extra_space;
}

} // namespace opscope::lua
