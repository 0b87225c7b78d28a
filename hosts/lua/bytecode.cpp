#include "hosts/lua/bytecode.hpp"

#include <algorithm>
#include <span>

namespace opscope::lua {
namespace {

/// The name in `table.name` or a global's name, if that is what the op loads.
std::string_view field_name(const Proto& proto, const Instruction* pc) {
    const bool is_global = op_name(pc) == "GETGLOBAL";
    // The key is operand C. In the old VM its ninth bit tells a constant from a register, and in a
    // `SELF` of 5.4 the bit `k` does.
    const unsigned key = has_new_vm ? *pc >> 24 : *pc >> 14 & 0x1ff;
    const bool is_method = op_name(pc) == "SELF" && (version != 504 || (*pc >> 15 & 1) != 0);
    if (!(is_any(pc, loads_field) || is_method) || (!has_new_vm && !is_global && key < 0x100)) {
        return {};
    }
    const Value& constant = proto.constants[is_global ? *pc >> 14 : key & 0xff];
    return constant.is(LUA_TSTRING) ? static_cast<const String*>(constant.pointer)->text() : "";
}

/// A guess from the callee's name, as the POSIX bindings spell it. A wrong one costs a flush.
bool may_end_process(const Proto& proto, const Instruction* call_pc) {
    constexpr std::array names{"_exit", "abort", "exec",   "execp", "execute",
                               "execv", "kill",  "killpg", "raise"};
    constexpr std::ptrdiff_t longest_argument_list = 64;
    const Instruction* limit = call_pc - std::min(call_pc - proto.code, longest_argument_list);
    const Instruction* load = op_that_loads_callee(call_pc, limit);
    return load && std::ranges::count(names, field_name(proto, load)) > 0;
}

} // namespace

bool jumps_to(const Instruction* last, const Instruction* pc) {
    const Instruction* jumper = last && is_any(last, test) ? last + 1 : last;
    return jumper && is_any(jumper, jump) && jump_target(jumper) == pc;
}

const Instruction* op_that_loads_callee(const Instruction* call_pc, const Instruction* limit) {
    for (const Instruction* pc = call_pc; pc-- > limit;) {
        if (register_a(*pc) == register_a(*call_pc) && !is_any(pc, jump | operand | test)) {
            return pc;
        }
    }
    return nullptr;
}

std::string_view maker_of_iterator(const Proto& proto, const Instruction* pc) {
    // A loop starts with a jump to its `TFORCALL`, and the op after that jumps back behind it.
    const Instruction* start = is_any(pc, iterate) ? jump_target(pc + 1) - 1 : pc;
    const Instruction* maker = start > proto.code ? start - 1 : nullptr;
    const Instruction* load =
        maker && is_any(maker, call) ? op_that_loads_callee(maker, proto.code) : nullptr;
    return load ? field_name(proto, load) : "";
}

#if LUA_VERSION_NUM >= 504

const Instruction* jump_target(const Instruction* pc) {
    const std::string_view name = op_name(pc);
    if (name == "JMP") {
        return pc + 1 + (static_cast<int>(*pc >> 7) - 0xffffff);
    }
    const int distance = static_cast<int>(*pc >> 15);
    return pc + 1 + (name == "FORPREP" ? distance + 1 : name == "TFORPREP" ? distance : -distance);
}

std::uint32_t line_of(const Proto& proto, const Instruction* pc) {
    if (proto.line_count == 0) {
        return 0;
    }
    const int offset = static_cast<int>(pc - proto.code);
    const std::span marks(proto.absolute_lines, proto.absolute_line_count);
    const auto after = std::ranges::upper_bound(marks, offset, {}, &AbsoluteLine::offset);
    AbsoluteLine at = after == marks.begin() ? AbsoluteLine{-1, proto.first_line} : after[-1];
    while (at.offset < offset) {
        at.line += proto.line_steps[++at.offset];
    }
    return at.line;
}

#else

const Instruction* jump_target(const Instruction* pc) {
    return pc + 1 + (static_cast<int>(*pc >> 14) - 0x1ffff);
}

std::uint32_t line_of(const Proto& proto, const Instruction* pc) {
    return proto.line_count == 0 ? 0 : proto.lines[pc - proto.code];
}

#endif

void describe_op(const Proto& proto, const Instruction* pc, SiteInfo& site) {
    site.offset = static_cast<std::uint32_t>(pc - proto.code);
    site.line = line_of(proto, pc);
    site.op = op_name(pc);
    site.kind = is_any(pc, call | tail_call | iterate) ? OpKind::call : OpKind::plain;
    if (is_any(pc, call | tail_call) && may_end_process(proto, pc)) {
        site.kind = OpKind::fatal;
    }
}

} // namespace opscope::lua
