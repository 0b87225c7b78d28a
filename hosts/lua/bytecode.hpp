// What Lua's instructions are called, where they are and where they lead.
#pragma once

#include "hosts/lua/vm.hpp"
#include "lineinfo/site.hpp"

#include <algorithm>
#include <array>

namespace opscope::lua {

/// The ops' names, in the order of their numbers, each followed by a space.
inline constexpr std::string_view op_list =
#if LUA_VERSION_NUM >= 504
    "MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL "
    "GETTABUP GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK "
    "MULK MODK POWK DIVK IDIVK BANDK BORK BXORK "
#if LUA_VERSION_NUM == 504
    "SHRI SHLI "
#else
    "SHLI SHRI "
#endif
    "ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN "
    "CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN "
    "RETURN0 RETURN1 FORLOOP FORPREP TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE VARARG "
#if LUA_VERSION_NUM == 505
    "GETVARG ERRNNIL "
#endif
    "VARARGPREP EXTRAARG ";
#elif LUA_VERSION_NUM >= 502
    "MOVE LOADK LOADKX LOADBOOL LOADNIL GETUPVAL GETTABUP GETTABLE SETTABUP SETUPVAL SETTABLE "
    "NEWTABLE SELF ADD SUB MUL "
#if LUA_VERSION_NUM == 503
    "MOD POW DIV IDIV BAND BOR BXOR SHL SHR UNM BNOT "
#else
    "DIV MOD POW UNM "
#endif
    "NOT LEN CONCAT JMP EQ LT LE TEST TESTSET CALL TAILCALL RETURN FORLOOP FORPREP TFORCALL "
    "TFORLOOP SETLIST CLOSURE VARARG EXTRAARG ";
#else
    "MOVE LOADK LOADBOOL LOADNIL GETUPVAL GETGLOBAL GETTABLE SETGLOBAL SETUPVAL SETTABLE NEWTABLE "
    "SELF ADD SUB MUL DIV MOD POW UNM NOT LEN CONCAT JMP EQ LT LE TEST TESTSET CALL TAILCALL "
    "RETURN FORLOOP FORPREP TFORLOOP SETLIST CLOSE CLOSURE VARARG ";
#endif

inline constexpr auto op_names = [] {
    std::array<std::string_view, std::ranges::count(op_list, ' ')> names;
    std::string_view rest = op_list;
    for (std::string_view& name : names) {
        name = rest.substr(0, rest.find(' '));
        rest.remove_prefix(name.size() + 1);
    }
    return names;
}();

inline constexpr unsigned opcode_bits = has_new_vm ? 7 : 6;

constexpr unsigned opcode_of(Instruction instruction) {
    return instruction & ((1U << opcode_bits) - 1);
}

constexpr unsigned register_a(Instruction instruction) {
    return instruction >> opcode_bits & 0xff;
}

/// The families of ops that the host must tell apart, as bits.
enum Family : std::uint16_t {
    test = 1 << 0,            ///< Runs the `JMP` after it by itself, or skips it.
    call = 1 << 1,            ///< `CALL`.
    tail_call = 1 << 2,       ///< `TAILCALL`.
    returns = 1 << 3,         ///< `RETURN` and its short forms.
    iterate = 1 << 4,         ///< `TFORCALL`, which runs the `TFORLOOP` after it by itself.
    start_iterating = 1 << 5, ///< `TFORPREP`, which runs the first `TFORCALL` by itself.
    fallback = 1 << 6,        ///< `MMBIN*`, which arithmetic skips unless it failed.
    operand = 1 << 7,         ///< `EXTRAARG`, which is never run.
    jump = 1 << 8,            ///< Has a `jump_target`.
    loads_field = 1 << 9,     ///< May fetch a function by a constant name.
    may_allocate = 1 << 10,   ///< Or do other slow work, after which the new VM looks for a hook.
    inert = 1 << 11,          ///< Cannot fail, jump, allocate or run other code.
};

inline constexpr auto families = [] {
    constexpr std::pair<Family, std::string_view> members[] = {
        {test, " EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET "},
        {call, " CALL "},
        {tail_call, " TAILCALL "},
        {returns, " RETURN RETURN0 RETURN1 "},
        // In 5.1, `TFORLOOP` calls the iterator, and is a test too.
        {iterate, version == 501 ? " TFORLOOP " : " TFORCALL "},
        {test, version == 501 ? " TFORLOOP " : ""},
        {start_iterating, " TFORPREP "},
        {fallback, " MMBIN MMBINI MMBINK "},
        {operand, " EXTRAARG "},
        {inert, " MOVE LOADI LOADF LOADK LOADFALSE LOADTRUE LOADNIL GETUPVAL SETUPVAL NOT "},
        {jump,
         version == 501 ? " JMP FORLOOP FORPREP " : " JMP FORLOOP FORPREP TFORPREP TFORLOOP "},
        {loads_field, has_new_vm ? " GETTABUP GETFIELD " : " GETGLOBAL GETTABUP GETTABLE "},
        {may_allocate, " GETTABUP GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE"
                       " SELF MMBIN MMBINI MMBINK LEN CONCAT CLOSE EQ LT LE CLOSURE VARARG "},
    };
    std::array<std::uint16_t, 1 << opcode_bits> table{};
    for (const auto& [family, names] : members) {
        for (std::size_t at = 1; at < names.size(); at = names.find(' ', at) + 1) {
            for (std::size_t opcode = 0; opcode < op_names.size(); ++opcode) {
                if (op_names[opcode] == names.substr(at, names.find(' ', at) - at)) {
                    table[opcode] |= family;
                }
            }
        }
    }
    return table;
}();

inline bool is_any(const Instruction* pc, unsigned wanted) {
    return (families[opcode_of(*pc)] & wanted) != 0;
}

/// What the `CALL` or `TAILCALL` at `pc` is about to call.
inline const Value& callee_of(const Call& call, const Instruction* pc) {
    return call.registers()[register_a(*pc)];
}

inline std::string_view op_name(const Instruction* pc) {
    return opcode_of(*pc) < op_names.size() ? op_names[opcode_of(*pc)] : "UNKNOWN";
}

/// Where an op of the family `jump` goes when it does.
const Instruction* jump_target(const Instruction* pc);

/// Whether `pc` can be the next op that is seen after `last`, by a jump. `last` may be null.
bool jumps_to(const Instruction* last, const Instruction* pc);

/// Whether the op at `last` ran the one after it by itself, given that the next seen is at `pc`.
inline bool ran_next_unseen(const Instruction* last, const Instruction* pc) {
    constexpr unsigned never_skips = version == 501 ? 0 : iterate;
    return pc != last + 1 && is_any(last, pc == last + 2 ? never_skips : never_skips | test);
}

/// The last op, from `limit` on, that names the register of a call's callee; null if none does.
const Instruction* op_that_loads_callee(const Instruction* call_pc, const Instruction* limit);

/// For a `TFORCALL` or `TFORPREP`: the name by which the loop calls what makes its iterator, such
/// as `gmatch`. Empty if it is not a field or a global.
std::string_view maker_of_iterator(const Proto& proto, const Instruction* pc);

/// 0 in stripped code.
std::uint32_t line_of(const Proto& proto, const Instruction* pc);

void describe_op(const Proto& proto, const Instruction* pc, SiteInfo& site);

} // namespace opscope::lua
