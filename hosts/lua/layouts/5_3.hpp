// The fields of the private structures of Lua 5.3.
#pragma once

#include "hosts/lua/layouts/common.hpp"

namespace opscope::lua {

struct ProtoFields {
    OPSCOPE_LUA_HEADER;
    std::uint8_t parameters;
    std::uint8_t vararg_flags;
    std::uint8_t registers;
    int upvalue_count;
    int constant_count;
    int size;
    int line_count;
    int child_count;
    int local_count;
    int first_line;
    int last_line;
    const Value* constants;
    const Instruction* code;
    const Proto* const* children;
    const int* lines;
    const Local* locals;
    const void* upvalues;
    const void* last_closure;
    const String* source;
    const Object* gray;
};

struct TableEntry {
    const void* value_pointer;
    int value_tag;
    const void* key_pointer;
    int key_tag;
    int next;
};

struct Table {
    OPSCOPE_LUA_HEADER;
    std::uint8_t flags;
    std::uint8_t log_entries;
    unsigned array_size;
    const Value* array;
    const TableEntry* entries;
};

// Bits of a call's `status`. `kind_bit` is set in a Lua function's.
inline constexpr unsigned kind_bit = 2;
inline constexpr unsigned hooked_bit = 4;

struct CallFields {
    const Value* function;
    const Value* top;
    Call* previous_call;
    Call* next_call;
    const Value* base;
    const Instruction* next_pc;
    lua_KContext context;
    std::ptrdiff_t extra;
    short results;
    unsigned short status;
};

struct FiberFields {
    OPSCOPE_LUA_HEADER;
    unsigned short calls;
    std::uint8_t status;
    const Value* top;
    const void* global;
    Call* call;
    const void* unused[7];
    CallFields base_call;
    volatile lua_Hook hook;
    std::ptrdiff_t error_handler;
    int stack_size;
    int hook_period;
    int hook_countdown;
    unsigned short unyieldable_calls;
    unsigned short c_calls;
    volatile std::sig_atomic_t hook_mask;
    std::uint8_t allows_hook;
};

} // namespace opscope::lua
