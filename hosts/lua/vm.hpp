// The private structures of Lua 5.3 and 5.4 that the host reads. `check_vm` vouches for them.
#pragma once

#include <lua.hpp>

#include <csignal>
#include <cstdint>
#include <string_view>

// Another Lua lacks these, and must be able to load the module to be told why it is refused.
#pragma weak lua_absindex
#pragma weak lua_callk
#pragma weak lua_getglobal
#pragma weak lua_ident
#pragma weak lua_pcallk
#pragma weak lua_rotate
#pragma weak lua_yieldk
#pragma weak luaL_checkversion_
#pragma weak luaL_getsubtable
#pragma weak luaL_loadbufferx
#pragma weak luaL_setfuncs

namespace opscope::lua {

inline constexpr bool is_5_4 = LUA_VERSION_NUM == 504;

using Instruction = std::uint32_t;

#define OPSCOPE_LUA_HEADER                                                                         \
    const struct Object* next_object;                                                              \
    std::uint8_t type;                                                                             \
    std::uint8_t marked

/// Anything that is collected. All are on a list, the newest first.
struct Object {
    OPSCOPE_LUA_HEADER;
};

struct String {
    OPSCOPE_LUA_HEADER;
    std::uint8_t extra;
    std::uint8_t short_length;
    unsigned hash;
    std::size_t long_length;

    std::string_view text() const {
        return {reinterpret_cast<const char*>(this + 1),
                type == LUA_TSTRING ? short_length : long_length};
    }
};

struct Value {
    union {
        const void* pointer;
        lua_CFunction function;
        lua_Integer integer;
    };
    std::conditional_t<is_5_4, std::uint8_t, int> tag;

    bool is(int type) const { return (tag & 0x0f) == type; }
    bool is_lua_function() const { return (tag & 0x3f) == LUA_TFUNCTION; }
    bool is_light_function() const { return tag == (LUA_TFUNCTION | 1 << 4); }
    bool is_c_closure() const { return (tag & 0x3f) == (LUA_TFUNCTION | 2 << 4); }
};

struct Local {
    const String* name;
    int first_offset;
    int end_offset;
};

struct AbsoluteLine {
    int offset;
    int line;
};

/// A function's code.
struct Proto {
    static constexpr int type_tag = LUA_TTHREAD + (is_5_4 ? 2 : 1);

    OPSCOPE_LUA_HEADER;
    std::uint8_t parameters;
    std::uint8_t is_vararg;
    std::uint8_t registers;
    int upvalue_count;
    int constant_count;
    int size;
    int line_count;
    int child_count;
    int local_count;
#if LUA_VERSION_NUM == 504
    int absolute_line_count;
#endif
    int first_line;
    int last_line;
    const Value* constants;
    const Instruction* code;
    const Proto* const* children;
#if LUA_VERSION_NUM == 504
    const void* upvalues;
    const std::int8_t* line_steps;
    const AbsoluteLine* absolute_lines;
    const Local* locals;
#else
    const int* lines;
    const Local* locals;
    const void* upvalues;
    const void* last_closure;
#endif
    const String* source;
    const Object* gray;

    bool holds(const Instruction* pc) const {
        return pc >= code && pc < code + size;
    }

    /// The first op that a hook sees: 5.4 runs `VARARGPREP` before it starts hooks.
    const Instruction* first_seen() const {
        return code + (is_5_4 && is_vararg != 0 ? 1 : 0);
    }
};

struct Closure {
    OPSCOPE_LUA_HEADER;
    std::uint8_t upvalue_count;
    const Object* gray;
    const Proto* proto;  ///< In a C closure, the function.
    Value first_upvalue; ///< Only in a C closure.
};

/// An entry of a table's hash part.
struct TableEntry {
#if LUA_VERSION_NUM == 504
    const void* value_pointer;
    std::uint8_t value_tag;
    std::uint8_t key_tag;
    int next;
    const void* key_pointer;
#else
    const void* value_pointer;
    int value_tag;
    const void* key_pointer;
    int key_tag;
    int next;
#endif
};

struct Table {
    OPSCOPE_LUA_HEADER;
    std::uint8_t flags;
    std::uint8_t log_entries;
    unsigned array_size;
    const Value* array;
    const TableEntry* entries;
};

/// One activation, of a Lua or a C function. The next call at the same depth reuses it.
struct Call {
    static constexpr unsigned hooked_bit = is_5_4 ? 8 : 4;

    const Value* function;
    const Value* top;
    Call* previous;
    Call* next;
#if LUA_VERSION_NUM == 504
    const Instruction* next_pc;
    volatile std::sig_atomic_t trap; ///< A C function keeps its error handler here.
    int extra_arguments;
    lua_KContext context;
    int transfer;
#else
    const Value* base;
    const Instruction* next_pc;
    lua_KContext context;
    std::ptrdiff_t extra;
#endif
    short results;
    unsigned short status;

    bool is_lua() const {
        return ((status & 2) == 0) == is_5_4;
    }
    /// The interpreter was entered anew for it, and not by a call op.
    bool is_fresh() const {
        return (status & (is_5_4 ? 4 : 8)) != 0;
    }
    /// A tail call put it in another's place.
    bool is_tail() const {
        return (status & 32) != 0;
    }
    /// A hook is running on top of it.
    bool is_hooked() const {
        return (status & hooked_bit) != 0;
    }
    bool is_lua_and_not_hooked() const {
        return (status & (2 | hooked_bit)) == (is_5_4 ? 0 : 2);
    }
    const Closure& closure() const {
        return *static_cast<const Closure*>(function->pointer);
    }
    const Proto& proto() const {
        return *closure().proto;
    }
    const Instruction* pc() const {
        return next_pc - 1;
    }

    /// The fields that `what` selects, as in `lua_getinfo`.
    lua_Debug info(lua_State* state, const char* what) const {
        lua_Debug fields;
        fields.i_ci = reinterpret_cast<CallInfo*>(const_cast<Call*>(this));
        lua_getinfo(state, what, &fields);
        return fields;
    }

    const Value* registers() const {
#if LUA_VERSION_NUM == 504
        return function + 1;
#else
        return base;
#endif
    }
};

/// A `lua_State`: the main thread or a coroutine.
struct Fiber {
    OPSCOPE_LUA_HEADER;
#if LUA_VERSION_NUM == 504
    std::uint8_t status;
    std::uint8_t allows_hook;
    unsigned short calls;
#else
    unsigned short calls;
    std::uint8_t status;
#endif
    const Value* top;
    const void* global;
    Call* call;
    const void* unused[3];
    const Value* to_be_closed; ///< In 5.4, the newest `<close>` variable, or the stack's bottom.
    const void* also_unused[3];
    Call base_call;
    volatile lua_Hook hook;
    std::ptrdiff_t error_handler;
#if LUA_VERSION_NUM == 504
    std::uint32_t c_calls; ///< The low half counts those of its resumers too.
#endif
    int unused_counter;
    int hook_period;
    int hook_countdown;
#if LUA_VERSION_NUM == 503
    unsigned short unyieldable_calls;
    unsigned short c_calls;
#endif
    volatile std::sig_atomic_t hook_mask;
#if LUA_VERSION_NUM == 503
    std::uint8_t allows_hook;
#endif

    lua_State* state() {
        return reinterpret_cast<lua_State*>(this);
    }

    /// Lua 5.4 looks for a hook between calls only in an activation that is marked. This marks
    /// those among the top `count`.
    void set_traps([[maybe_unused]] std::size_t count) const {
#if LUA_VERSION_NUM == 504
        for (Call* each = call; count > 0 && each; --count, each = each->previous) {
            if (each->is_lua()) {
                each->trap = 1;
            }
        }
#endif
    }

    /// In 5.4, whether its top call has variables to close as it returns.
    bool must_close(const Call& top_call) const {
        return to_be_closed > top_call.function;
    }

    /// It is running, or waiting for a coroutine that it resumed.
    bool is_active() const {
        return status == LUA_OK && call != &base_call;
    }
};

#undef OPSCOPE_LUA_HEADER

/// What a reader in another process is told of a state.
struct Roots {
    const Fiber* main;
    const Table* registry;
};

inline Fiber& fiber_of(lua_State* state) {
    return *reinterpret_cast<Fiber*>(state);
}

/// `call` or the nearest activation under it that is a Lua function's; null if there is none.
inline Call* lua_call_from(Call* call) {
    while (call && !call->is_lua()) {
        call = call->previous;
    }
    return call;
}

} // namespace opscope::lua
