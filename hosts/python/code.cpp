#include "hosts/python/code.hpp"

#include "hosts/python/names.hpp"

#include <algorithm>

namespace opscope::python {
namespace {

std::string_view bytes_of(PyObject* bytes) {
    return {PyBytes_AS_STRING(bytes), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes))};
}

bool jumps(const Op& op) {
    const Flow flow = opcodes[op.opcode].flow;
    return flow == Flow::jump || flow == Flow::jump_back;
}

/// The functions of `os` and `signal` that can end the process with no exit handler.
bool is_fatal_name(PyObject* name) {
    static constexpr std::array names{"_exit", "abort",  "execv",        "execve",
                                      "kill",  "killpg", "pthread_kill", "raise_signal"};
    return std::ranges::any_of(
        names, [&](const char* each) { return PyUnicode_CompareWithASCIIString(name, each) == 0; });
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

Code::Code(PyCodeObject* object, const Unit* units) : object_(object), ops_(units_in(object)) {
    const std::vector<Instruction> instructions = decode(units);
    read_lines();
    fill_missing_lines(instructions);
    mark_fatal_calls(instructions);
    mark_ops_after_calls(instructions);
    for (const Handler& handler : handlers()) {
        mark_as_after_call(handler.index);
    }
    mark_callee_slots(instructions);
}

void Code::describe(const Unit* pc, SiteInfo& site) const {
    const Op& op = at(pc);
    site.offset = static_cast<std::uint32_t>((pc - begin()) * sizeof(Unit));
    site.line = op.line;
    site.op = opcodes[op.opcode].name;
    site.kind = op.kind;
}

std::uint32_t Code::variant() const {
    const std::string name = text_of(object_->co_name);
    if (!name.starts_with('<') || name == "<module>") {
        return 0;
    }
    for (const Unit* pc = start() + 1; pc < end(); pc += std::max<int>(at(pc).size, 1)) {
        int line = 0;
        int column = 0;
        int end_line = 0;
        int end_column = 0;
        PyCode_Addr2Location(object_, static_cast<int>((pc - begin()) * sizeof(Unit)), &line,
                             &column, &end_line, &end_column);
        if (column > 0 || end_column > 0) {
            return static_cast<std::uint32_t>((line - object_->co_firstlineno) << 16) + column + 1;
        }
    }
    return 0;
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

// PyCode_Addr2Line would start from the top of the table for each op.
void Code::read_lines() {
    const std::string_view table = bytes_of(object_->co_linetable);
    const auto* first = reinterpret_cast<const std::uint8_t*>(table.data());
    PyCodeAddressRange range{-1, 0, -1, {object_->co_firstlineno, first, first + table.size()}};
    for (std::size_t index = 0; index < ops_.size(); ++index) {
        const int line = _PyCode_CheckLineNumber(static_cast<int>(index * sizeof(Unit)), &range);
        ops_[index].line = static_cast<std::uint32_t>(std::max(line, 0));
    }
}

// An op that the compiler added belongs to the line that it leads to. The line before it may
// not have run at all.
void Code::fill_missing_lines(const std::vector<Instruction>& instructions) {
    std::uint32_t next_line = 0;
    for (std::size_t i = instructions.size(); i-- > 0;) {
        Op& op = ops_[instructions[i].index];
        if (op.line == 0 && opcodes[op.opcode].flow != Flow::exit) {
            op.line = jumps(op) ? ops_[op.target].line : next_line;
        }
        if (op.line == 0) {
            op.line = static_cast<std::uint32_t>(object_->co_firstlineno);
        }
        next_line = op.line;
    }
}

// Marks each call from the mention of a function that can end the process to the statement's end.
void Code::mark_fatal_calls(const std::vector<Instruction>& instructions) {
    const auto names = static_cast<std::size_t>(PyTuple_GET_SIZE(object_->co_names));
    bool mentioned = false;
    for (const auto& [index, argument] : instructions) {
        Op& op = ops_[index];
        if (opcodes[op.opcode].looks_up_name) {
            const bool has_flag =
                op.opcode == LOAD_GLOBAL || (op.opcode == LOAD_ATTR && PY_MINOR_VERSION >= 12);
            const std::size_t name = has_flag ? argument >> 1 : argument;
            mentioned |= name < names && is_fatal_name(PyTuple_GET_ITEM(object_->co_names, name));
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

std::vector<Code::Handler> Code::handlers() const {
    std::vector<Handler> found;
    for (std::string_view table = bytes_of(object_->co_exceptiontable); !table.empty();) {
        take_number(table); // The start of the range,
        take_number(table); // and its length.
        const std::size_t index = take_number(table);
        // The low bit says whether the place of the exception is pushed too, under the exception.
        const std::size_t depth = take_number(table);
        found.push_back({index, static_cast<int>(depth / 2 + depth % 2 + 1)});
    }
    return found;
}

} // namespace opscope::python
