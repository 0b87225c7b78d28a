#include "hosts/lua/known_program.hpp"

#include "hosts/lua/bytecode.hpp"
#include "lineinfo/hash.hpp"

#include <algorithm>
#include <stdexcept>

namespace opscope::lua {
namespace {

// It dispatches nearly every opcode. It enters the interpreter as a coroutine's body, after a
// yield, as a metamethod, as an iterator and by calls from C, in several fibers. So no old copy of
// `L` or `ci` on the C stack can pass for the real one. An application may have left Lua's
// libraries out, so it uses none.
constexpr const char* source = R"(
local call, spawn, resume, yield, setmetatable = ...
local count = 0
local function bump() count = count + 1 end
local function same(_, value) return value end
local object = setmetatable({}, {__index = same, __add = same, __close = bump})
local function upto(limit, i) if i < limit then return i + 1 end end
local function numbers(a, b)
  local x, y, yes, no, nothing = 1.0, 2.5, true, false, nil
  x = (a + 1) + (a + 1000) - (a - 1000) * (a * 3) + a % 5 + a ^ 2 / (a / 2) + a // 2
  y = (a & 3) | (a | 4) ~ (a ~ 5) & (a >> 1) << (1 << b) >> b
  x, y = a % b + a ^ b + a // b, -a + ~b
  yes, no = a == b or a < b or a <= b, not yes
  nothing = nothing or a == "a" or a == 100 or a < 0 or a <= 0 or a > 100 or a >= 100
  x = no or y
  return x, y
end
local function tables(key, ...)
  local t = {key, ...}
  t[key], t[1], t.field, shared = t[key], t[2], t.field, shared
  do local _ <close> = object end
  for _ in upto, 2, 0 do t.method = same end
  t.text = #t .. object.name .. (object + 1) + (object + key) + (object + 1000)
  return t:method(function() return key end)
end
local function work(n)
  for i = 1, n do numbers(i, 2) tables(i, 1, 2) end
  while n > 0 do n = n - 1 end
end
local function body(inner)
  work(1) yield() call(work, 1) yield()
  if inner then resume(inner) resume(inner) end
end
local first, second = spawn(body), spawn(body)
resume(first, second) resume(second) work(2) resume(first) resume(first) call(work, 1)
)";
constexpr std::uint64_t rounds = 7; ///< Of the loop in `work`.

class LuaProgram final : public KnownProgram {
public:
    const void* interpreter() const override {
        if (!has_new_vm) {
            throw std::runtime_error(LUA_VERSION " has no dispatch table");
        }
        const OwnedState state = open_state();
        lua_pushcfunction(state.get(), find_caller);
        return lua_pcall(state.get(), 0, 1, 0) == LUA_OK ? lua_touserdata(state.get(), -1)
                                                         : throw std::bad_alloc();
    }
    std::size_t table_size() const override { return op_names.size(); }

    std::vector<Count> run() override {
        const OwnedState state = open_state();
        running = state.get();
        int status = luaL_loadstring(running, source);
        if (status == LUA_OK) {
            for (const lua_CFunction function : {call, spawn, resume, yield, set_metatable}) {
                lua_pushcfunction(running, function);
            }
            status = lua_pcall(running, lua_gettop(running) - 1, 0, 0);
        }
        running = nullptr;
        if (status != LUA_OK) {
            throw std::runtime_error("the wrapper's self-check could not be run");
        }
        return {count("BNOT", rounds),          count("TBC", rounds),
                count("TAILCALL", rounds),      count("TFORPREP", rounds),
                count("TFORCALL", 2 * rounds),  count("TFORLOOP", 0),
                count("MMBINK", rounds),        count("FORLOOP", rounds),
                count("VARARGPREP", rounds + 1)};
    }

    std::optional<Truth> truth(unsigned /*opcode*/) const override {
        return running && fiber_of(running).call->is_lua()
                   ? std::optional(Truth{word(fiber_of(running).call), running})
                   : std::nullopt;
    }

    bool is_pc(Address value, unsigned opcode) const override {
        const Proto& proto = fiber_of(running).call->proto();
        const std::size_t offset = value - word(proto.code + 1);
        const std::size_t index = offset / sizeof(Instruction);
        return offset % sizeof(Instruction) == 0 && index < static_cast<std::size_t>(proto.size) &&
               opcode_of(proto.code[index]) == opcode;
    }

private:
    using OwnedState = std::unique_ptr<lua_State, void (*)(lua_State*)>;

    static OwnedState open_state() {
        const lua_Alloc allocate = [](void*, void* block, std::size_t, std::size_t size) {
            return size == 0 ? (std::free(block), nullptr) : std::realloc(block, size);
        };
        OwnedState state(new_state(allocate, nullptr), lua_close);
        return state ? std::move(state) : throw std::bad_alloc();
    }

    /// Returns an address inside Lua. That of an API function may be a jump to it, in the program
    /// that loaded us. Not a lambda, whose caller is our own code unless the compiler inlines it.
    static int find_caller(lua_State* state) {
        lua_pushlightuserdata(state, __builtin_return_address(0));
        return 1;
    }

    static Count count(std::string_view op, std::uint64_t times) {
        return {static_cast<unsigned>(std::ranges::find(op_names, op) - op_names.begin()), times};
    }

    /// Moves all but the first argument to `fiber`, and lets `enter` run it.
    template <class Enter>
    static int run_in(lua_State* fiber, lua_State* state, Enter enter) {
        const int arguments = lua_gettop(state) - 1;
        lua_xmove(state, fiber, arguments);
        running = fiber;
        const int status = enter(arguments);
        running = state;
        return status == LUA_OK || status == LUA_YIELD ? 0 : lua_error(state);
    }

    /// Calls a function in a new fiber.
    static int call(lua_State* state) {
        lua_State* fiber = lua_newthread(state);
        lua_insert(state, 1);
        return run_in(fiber, state, [&](int values) { return lua_pcall(fiber, values - 1, 0, 0); });
    }

    static int spawn(lua_State* state) {
        lua_State* fiber = lua_newthread(state);
        lua_insert(state, 1);
        lua_xmove(state, fiber, 1);
        return 1;
    }

    static int resume(lua_State* state) {
        lua_State* fiber = lua_tothread(state, 1);
        return run_in(fiber, state, [&](int arguments) {
#if LUA_VERSION_NUM >= 504
            int results = 0;
            return lua_resume(fiber, state, arguments, &results);
#elif LUA_VERSION_NUM == 501
            return lua_resume(fiber, arguments);
#else
            return lua_resume(fiber, state, arguments);
#endif
        });
    }

    static int yield(lua_State* state) {
        return lua_yield(state, 0);
    }

    static int set_metatable(lua_State* state) {
        lua_setmetatable(state, 1);
        return 1;
    }

    static inline lua_State* running = nullptr; ///< A process checks on one thread at a time.
};

} // namespace

std::unique_ptr<KnownProgram> make_known_program() {
    return std::make_unique<LuaProgram>();
}

} // namespace opscope::lua
