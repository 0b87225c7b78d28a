#include "hosts/python/code.hpp"

#include "hosts/python/locations.hpp"

#include <algorithm>

namespace opscope::python {
namespace {

bool jumps(const Op& op) {
    const Flow flow = opcodes[op.opcode].flow;
    return flow == Flow::jump || flow == Flow::jump_back;
}

/// Takes a number off an exception table: six bits a byte, the highest first.
std::size_t take_number(std::string_view& table) {
    std::size_t number = 0;
    for (bool more = true; more && !table.empty(); table.remove_prefix(1)) {
        number = number << 6 | (table.front() & 63);
        more = (table.front() & 64) != 0;
    }
    return number;
}

} // namespace

Code::Code(const CodeParts& parts)
    : object_(parts.address), start_(parts.fields._co_firsttraceable),
      ops_(units_in(&parts.fields)) {
    const std::vector<Instruction> instructions = decode(parts.units);
    read_locations(parts);
    fill_missing_lines(instructions, parts.fields.co_firstlineno);
    mark_fatal_calls(instructions, parts);
    mark_ops_after_calls(instructions);
    for (const Handler& handler : handlers(parts.exception_table)) {
        mark_as_after_call(handler.index);
    }
    mark_callee_slots(instructions, parts);
}

void Code::describe(const Unit* pc, SiteInfo& site) const {
    const Op& op = at(pc);
    site.offset = static_cast<std::uint32_t>((pc - begin()) * sizeof(Unit));
    site.line = op.line;
    site.op = opcodes[op.opcode].name;
    site.kind = op.kind;
}

bool Code::leads_to(const Unit* from, const Unit* to) const {
    const Op& op = at(from);
    return (opcodes[op.opcode].flow != Flow::exit && !always_jumps(op) && to == from + op.size) ||
           (jumps(op) && to == begin() + op.target);
}

std::vector<Code::Instruction> Code::decode(const Unit* units) {
    std::vector<Instruction> instructions;
    std::size_t high_bits = 0;
    for (std::size_t index = 0; index < ops_.size(); index += ops_[index].size) {
        const Opcode& opcode = opcodes[units[index].opcode];
        Op& op = ops_[index];
        op.opcode = opcode.number;
        op.size = opcode.size;
        op.kind = opcode.calls ? OpKind::call : OpKind::plain;
        instructions.push_back({index, high_bits | units[index].argument});
        op.target = jumps(op) ? static_cast<std::uint32_t>(target_of(instructions.back())) : 0;
        high_bits = op.opcode == EXTENDED_ARG ? instructions.back().argument << 8 : 0;
    }
    return instructions;
}

std::size_t Code::target_of(const Instruction& jump) const {
    const Op& op = ops_[jump.index];
    const std::size_t next = jump.index + op.size;
    const bool back = opcodes[op.opcode].flow == Flow::jump_back;
    return std::min(back ? next - jump.argument : next + jump.argument, ops_.size() - 1);
}

void Code::read_locations(const CodeParts& parts) {
    const auto first_line = static_cast<std::uint32_t>(parts.fields.co_firstlineno);
    const bool is_unnamed = parts.name.starts_with('<') && parts.name != "<module>";
    Locations locations(parts.locations, first_line);
    for (std::size_t index = 0; const std::optional<Location> location = locations.next();) {
        for (const std::size_t end = std::min(index + location->units, ops_.size()); index < end;
             ++index) {
            ops_[index].line = location->line;
            if (is_unnamed && variant_ == 0 && index > start_ && ops_[index].size != 0 &&
                (location->column > 0 || location->end_column > 0)) {
                variant_ = ((location->line - first_line) << 16) + location->column + 1;
            }
        }
    }
}

// An op that the compiler added belongs to the line that it leads to. The line before it may
// not have run at all.
void Code::fill_missing_lines(const std::vector<Instruction>& instructions,
                              std::uint32_t first_line) {
    std::uint32_t next_line = 0;
    for (std::size_t i = instructions.size(); i-- > 0;) {
        Op& op = ops_[instructions[i].index];
        if (op.line == 0 && opcodes[op.opcode].flow != Flow::exit) {
            op.line = jumps(op) ? ops_[op.target].line : next_line;
        }
        if (op.line == 0) {
            op.line = first_line;
        }
        next_line = op.line;
    }
}

// Marks each call from the mention of a function that can end the process to the statement's end.
void Code::mark_fatal_calls(const std::vector<Instruction>& instructions, const CodeParts& parts) {
    bool mentioned = false;
    for (const auto& [index, argument] : instructions) {
        Op& op = ops_[index];
        if (opcodes[op.opcode].looks_up_name) {
            const bool has_flag =
                op.opcode == LOAD_GLOBAL || (op.opcode == LOAD_ATTR && PY_MINOR_VERSION >= 12);
            mentioned |= parts.is_fatal_name(has_flag ? argument >> 1 : argument);
        } else if (op.opcode == POP_TOP || opcodes[op.opcode].flow == Flow::exit) {
            mentioned = false;
        } else if (mentioned && op.kind == OpKind::call) {
            op.kind = OpKind::fatal;
        }
    }
}

void Code::mark_as_after_call(std::size_t index) {
    if (index < ops_.size()) {
        ops_[index].follows_call = true;
    }
}

void Code::mark_ops_after_calls(const std::vector<Instruction>& instructions) {
    for (const Instruction& instruction : instructions) {
        const Op& op = ops_[instruction.index];
        if (op.kind == OpKind::plain) {
            continue;
        }
        mark_as_after_call(instruction.index + op.size);
        if (jumps(op)) {
            mark_as_after_call(op.target);
        }
        // A loop that ends jumps past its END_FOR, and on 3.13 past the POP_TOP after that.
        if (op.opcode == FOR_ITER) {
            mark_as_after_call(op.target + (PY_MINOR_VERSION == 13 ? 2 : 1));
        }
    }
}

std::vector<Code::Handler> Code::handlers(std::string_view table) {
    std::vector<Handler> found;
    while (!table.empty()) {
        take_number(table); // The start of the range,
        take_number(table); // and its length.
        const std::size_t index = take_number(table);
        // The low bit says whether the place of the exception is pushed too, under the exception.
        const auto depth = static_cast<std::uint32_t>(take_number(table));
        found.push_back({index, depth / 2 + depth % 2 + 1});
    }
    return found;
}

} // namespace opscope::python
