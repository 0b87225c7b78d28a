// The private structures of Lua 5.1 to 5.5 that the host reads. `check_vm` vouches for them.
#pragma once

#include "hosts/lua/api.hpp"

#if LUA_VERSION_NUM <= 502
#include "hosts/lua/layouts/before_5_3.hpp"
#elif LUA_VERSION_NUM == 503
#include "hosts/lua/layouts/5_3.hpp"
#else
#include "hosts/lua/layouts/since_5_4.hpp"
#endif

#include <string_view>

namespace opscope::lua {

/// The memory of this process, for code that can also read another's.
struct OwnMemory {
    template <class T>
    [[gnu::always_inline]] static const T& read(const T* address) {
        return *address;
    }
    static std::string_view text(const String* string);
};

struct String {
    OPSCOPE_LUA_HEADER;
    std::uint8_t extra;
    std::uint8_t short_length; ///< From 5.3.
    unsigned hash;
    std::size_t long_length;

    bool is_short() const { return version >= 503 && type == LUA_TSTRING; }
    std::size_t size() const { return is_short() ? short_length : long_length; }

    /// The text follows the structure. From 5.5, a long string has the text's address there.
    template <class Memory>
    static const char* text_at(const Memory& memory, const String* string) {
        return version >= 505 && !memory.read(string).is_short()
                   ? memory.read(reinterpret_cast<const char* const*>(string + 1))
                   : reinterpret_cast<const char*>(string + 1);
    }
    std::string_view text() const { return {text_at(OwnMemory{}, this), size()}; }
};

inline std::string_view OwnMemory::text(const String* string) {
    return string->text();
}

struct Value {
    union {
        const void* pointer;
        lua_CFunction function;
        std::int64_t bits;
    };
    std::conditional_t<has_new_vm, std::uint8_t, int> tag;

    bool is(int type) const { return (tag & 0x0f) == type; }
    bool is_light_function() const { return tag == (LUA_TFUNCTION | 1 << 4); }

    template <class Memory = OwnMemory>
    bool is_lua_function(const Memory& memory = {}) const {
        return (tag & 0x3f) == LUA_TFUNCTION && (version > 501 || !is_marked_as_c(memory));
    }
    template <class Memory = OwnMemory>
    bool is_c_closure(const Memory& memory = {}) const {
        return version > 501 ? (tag & 0x3f) == (LUA_TFUNCTION | 2 << 4)
                             : tag == LUA_TFUNCTION && is_marked_as_c(memory);
    }

private:
    /// Lua 5.1 has one tag for all functions, and tells them apart by `Closure::is_c`.
    template <class Memory>
    bool is_marked_as_c(const Memory& memory) const {
        return memory.read(&static_cast<const Object*>(pointer)->marked + 1) != 0;
    }
};

/// A function's code.
struct Proto : ProtoFields {
    static constexpr int type_tag = LUA_TTHREAD + (has_new_vm ? 2 : 1);

    bool holds(const Instruction* pc) const { return pc >= code && pc < code + size; }

    /// The first op that a hook sees: the new VM runs `VARARGPREP` before it starts hooks.
    const Instruction* first_seen() const {
        return code + (has_new_vm && (vararg_flags & 3) != 0 ? 1 : 0);
    }
};

struct Closure {
    OPSCOPE_LUA_HEADER;
#if LUA_VERSION_NUM == 501
    std::uint8_t is_c;
#endif
    std::uint8_t upvalue_count;
    const Object* gray;
#if LUA_VERSION_NUM == 501
    const Table* environment;
#endif
    const Proto* proto;  ///< In a C closure, the function.
    Value first_upvalue; ///< Only in a C closure.
};

/// One activation, of a Lua or a C function. The next call at the same depth reuses it.
struct Call : CallFields {
#if LUA_VERSION_NUM == 501
    /// Null for the first, which calls nothing.
    Call* previous() const {
        return function->is(LUA_TNIL) ? nullptr : const_cast<Call*>(this) - 1;
    }
    Call* next() const {
        return const_cast<Call*>(this) + 1;
    }
    bool is_lua() const {
        return function->is_lua_function();
    }
    bool is_hooked() const {
        return false;
    }
    bool is_lua_and_not_hooked() const {
        return is_lua();
    }
#else
    /// Null for the first, which calls nothing.
    Call* previous() const {
        return previous_call;
    }
    Call* next() const {
        return next_call;
    }
    bool is_lua() const {
        return ((status & kind_bit) == 0) == has_new_vm;
    }
    /// A hook is running on top of it.
    bool is_hooked() const {
        return (status & hooked_bit) != 0;
    }
    bool is_lua_and_not_hooked() const {
        return (status & (kind_bit | hooked_bit)) == (has_new_vm ? 0 : kind_bit);
    }
#endif

#if LUA_VERSION_NUM >= 504
    /// The interpreter was entered anew for it, and not by a call op.
    bool is_fresh() const {
        return (status & fresh_bit) != 0;
    }
    /// A tail call put it in another's place.
    bool is_tail() const {
        return (status & tail_bit) != 0;
    }
    const Value* registers() const {
        return function + 1;
    }
#else
    const Value* registers() const {
        return base;
    }
#endif

    bool wants_all_results() const {
#if LUA_VERSION_NUM >= 505
        return (status & 0xff) == LUA_MULTRET + 1;
#else
        return results == LUA_MULTRET;
#endif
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
};

/// A `lua_State`: the main thread or a coroutine.
struct Fiber : FiberFields {
    lua_State* state() { return reinterpret_cast<lua_State*>(this); }

    /// The call under all others.
    Call* bottom() const {
#if LUA_VERSION_NUM == 501
        return first_call;
#else
        return static_cast<Call*>(const_cast<CallFields*>(&base_call));
#endif
    }

    /// The fields that `what` selects, as in `lua_getinfo`.
    lua_Debug info(const Call& about, const char* what) {
        lua_Debug fields;
#if LUA_VERSION_NUM == 501
        fields.i_ci = static_cast<int>(&about - bottom());
#else
        fields.i_ci = reinterpret_cast<CallInfo*>(const_cast<Call*>(&about));
#endif
        lua_getinfo(state(), what, &fields);
        return fields;
    }

    /// The new VM looks for a hook between calls only in an activation that is marked. This marks
    /// those among the top `count`.
    void set_traps([[maybe_unused]] std::size_t count) const {
#if LUA_VERSION_NUM >= 504
        for (Call* each = call; count > 0 && each; --count, each = each->previous()) {
            if (each->is_lua()) {
                each->trap = 1;
            }
        }
#endif
    }

#if LUA_VERSION_NUM >= 504
    /// Whether its top call has variables to close as it returns.
    bool must_close(const Call& top_call) const {
        return to_be_closed > top_call.function;
    }
#endif

    /// It is running, or waiting for a coroutine that it resumed.
    bool is_active() const {
        return status == LUA_OK && call != bottom();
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

inline const Table* registry_of(lua_State* state) {
    return static_cast<const Table*>(lua_topointer(state, LUA_REGISTRYINDEX));
}

inline Fiber& main_fiber_of(lua_State* state) {
#if LUA_VERSION_NUM == 501
    return *static_cast<const GlobalFields*>(fiber_of(state).global)->main;
#else
    lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    Fiber& main = fiber_of(lua_tothread(state, -1));
    lua_pop(state, 1);
    return main;
#endif
}

/// `call` or the nearest activation under it that is a Lua function's; null if there is none.
inline Call* lua_call_from(Call* call) {
    while (call && !call->is_lua()) {
        call = call->previous();
    }
    return call;
}

} // namespace opscope::lua
