// The fields of the private structures of Lua 5.4 and 5.5.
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
    int absolute_line_count;
    int first_line;
    int last_line;
    const Value* constants;
    const Instruction* code;
    const Proto* const* children;
    const void* upvalues;
    const std::int8_t* line_steps;
    const AbsoluteLine* absolute_lines;
    const Local* locals;
    const String* source;
    const Object* gray;
};

struct TableEntry {
    const void* value_pointer;
    std::uint8_t value_tag;
    std::uint8_t key_tag;
    int next;
    const void* key_pointer;
};

struct Table {
    OPSCOPE_LUA_HEADER;
    std::uint8_t flags;
    std::uint8_t log_entries;
    unsigned array_size;
    const void* array;
    const TableEntry* entries;
};

// Bits of a call's `status`. `kind_bit` is set in a C function's.
inline constexpr unsigned kind_bit = version == 504 ? 2 : 1 << 15;
inline constexpr unsigned fresh_bit = version == 504 ? 4 : 1 << 16;
inline constexpr unsigned hooked_bit = version == 504 ? 8 : 1 << 20;
inline constexpr unsigned tail_bit = version == 504 ? 32 : 1 << 22;

struct CallFields {
    const Value* function;
    const Value* top;
    Call* previous_call;
    Call* next_call;
    const Instruction* next_pc;
    volatile std::sig_atomic_t trap; ///< A C function keeps its error handler here.
    int extra_arguments;
    lua_KContext context;
    int transfer;
#if LUA_VERSION_NUM == 504
    short results;
    unsigned short status;
#else
    std::uint32_t status; ///< Its low byte is one more than the results that are wanted.
#endif
};

struct FiberFields {
    OPSCOPE_LUA_HEADER;
#if LUA_VERSION_NUM == 504
    std::uint8_t status;
    std::uint8_t allows_hook;
    unsigned short calls;
#else
    std::uint8_t allows_hook;
    std::uint8_t status;
#endif
    const Value* top;
    const void* global;
    Call* call;
    const void* unused[3];
    const Value* to_be_closed; ///< The newest `<close>` variable, or the stack's bottom.
    const void* also_unused[3];
    CallFields base_call;
    volatile lua_Hook hook;
    std::ptrdiff_t error_handler;
    std::uint32_t c_calls; ///< The low half counts those of its resumers too.
    int unused_counters[version == 504 ? 1 : 2];
    int hook_period;
    int hook_countdown;
    volatile std::sig_atomic_t hook_mask;
#if LUA_VERSION_NUM == 505
    int transfer[2];
#endif
};

} // namespace opscope::lua
