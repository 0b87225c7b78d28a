// The fields of the private structures of Lua 5.1.5 and 5.2.4.
#pragma once

#include "hosts/lua/layouts/common.hpp"

namespace opscope::lua {

struct ProtoFields {
    OPSCOPE_LUA_HEADER;
    const Value* constants;
    const Instruction* code;
    const Proto* const* children;
    const int* lines;
    const Local* locals;
    const void* upvalues;
#if LUA_VERSION_NUM == 502
    const void* last_closure;
#endif
    const String* source;
    int upvalue_count;
    int constant_count;
    int size;
    int line_count;
    int child_count;
    int local_count;
    int first_line;
    int last_line;
    const Object* gray;
#if LUA_VERSION_NUM == 501
    std::uint8_t upvalues_used;
#endif
    std::uint8_t parameters;
    std::uint8_t vararg_flags;
    std::uint8_t registers;
};

struct TableEntry {
    const void* value_pointer;
    int value_tag;
    const void* key_pointer;
    int key_tag;
    const TableEntry* next;
};

struct Table {
    OPSCOPE_LUA_HEADER;
    std::uint8_t flags;
    std::uint8_t log_entries;
#if LUA_VERSION_NUM == 501
    const Table* metatable;
#else
    int array_size;
#endif
    const Value* array;
    const TableEntry* entries;
};

#if LUA_VERSION_NUM == 501

/// A fiber's calls lie in one array, which moves as it grows and shrinks.
struct CallFields {
    const Value* base;
    const Value* function;
    const Value* top;
    const Instruction* next_pc; ///< That of the running call is in its fiber.
    int results;
    int tail_calls;
};

struct FiberFields {
    OPSCOPE_LUA_HEADER;
    std::uint8_t status;
    const Value* top;
    const Value* base;
    const void* global;
    Call* call;
    const Instruction* next_pc;
    const void* unused[3];
    Call* first_call;
    int sizes[2];
    unsigned short c_calls;
    unsigned short c_calls_of_resumer;
    volatile std::uint8_t hook_mask;
    std::uint8_t allows_hook;
    int hook_period;
    int hook_countdown;
    volatile lua_Hook hook;
    const void* also_unused[8];
};

struct GlobalFields {
    const void* unused[22];
    Fiber* main;
};

#else

// Bits of a call's `status`. `kind_bit` is set in a Lua function's.
inline constexpr unsigned kind_bit = 1;
inline constexpr unsigned hooked_bit = 2;

struct CallFields {
    const Value* function;
    const Value* top;
    Call* previous_call;
    Call* next_call;
    short results;
    std::uint8_t status;
    std::ptrdiff_t extra;
    const Value* base;
    const Instruction* next_pc;
    const void* unused[2];
};

struct FiberFields {
    OPSCOPE_LUA_HEADER;
    std::uint8_t status;
    const Value* top;
    const void* global;
    Call* call;
    const void* unused[3];
    int stack_size;
    unsigned short unyieldable_calls;
    unsigned short c_calls;
    volatile std::uint8_t hook_mask;
    std::uint8_t allows_hook;
    int hook_period;
    int hook_countdown;
    volatile lua_Hook hook;
    const void* also_unused[4];
    CallFields base_call;
};

#endif

} // namespace opscope::lua
