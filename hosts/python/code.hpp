// A code object's bytecode, decoded once: each op's name, line and successors.
#pragma once

#include "hosts/python/opcodes.hpp"
#include "hosts/python/vm.hpp"
#include "lineinfo/site.hpp"

#include <functional>
#include <vector>

namespace opscope::python {

struct Op {
    std::uint32_t line = 0;
    std::uint32_t target = 0; ///< For a jump, the index of the unit that it goes to.
    std::uint8_t opcode = 0;
    std::uint8_t size = 0; ///< In code units; 0 within a cache.
    OpKind kind = OpKind::plain;
    /// It may be the first op to run after a call, and so after a greenlet is resumed.
    bool follows_call = false;
    /// For an op that calls an object: the second of the two slots of the frame that may hold that.
    /// Otherwise 0.
    std::uint16_t callee_slot = 0;
};

inline bool always_jumps(const Op& op) {
    return op.opcode == JUMP_FORWARD || op.opcode == JUMP_BACKWARD ||
           op.opcode == JUMP_BACKWARD_NO_INTERRUPT;
}

/// What a `Code` is made from. Any bytes will do: they may come from another process.
struct CodeParts {
    PyCodeObject* address; ///< It is never followed.
    const PyCodeObject& fields;
    const Unit* units; ///< The bytecode or a copy of it.
    std::string name;
    std::string_view locations;
    std::string_view exception_table;
    /// Whether the name of this index is that of a function that can end the process.
    std::function<bool(std::size_t)> is_fatal_name;
};

class Code {
public:
    explicit Code(const CodeParts& parts);

    PyCodeObject* object() const { return object_; }
    const Unit* begin() const { return bytecode_of(object_); }
    const Unit* end() const { return begin() + ops_.size(); }

    const Op& at(const Unit* pc) const { return ops_[static_cast<std::size_t>(pc - begin())]; }

    /// The start of the op that a frame's pc stands for.
    const Unit* op_around(const Unit* pc) const {
        pc = std::max(pc, begin());
        while (at(pc).size == 0) {
            --pc;
        }
        return pc;
    }

    /// The RESUME at which the frame starts. The ops before it set up cells and generators.
    const Unit* start() const { return begin() + start_; }
    /// Whether the op at `from` can go straight on to `to`, with no exception.
    bool leads_to(const Unit* from, const Unit* to) const;

    /// For `FunctionInfo`: where on its line a lambda or a comprehension is. 0 for other code.
    std::uint32_t variant() const { return variant_; }

    void describe(const Unit* pc, SiteInfo& site) const;

private:
    struct Instruction {
        std::size_t index;
        std::size_t argument;
    };

    /// Where an exception may lead, and how many values are on the stack there.
    struct Handler {
        std::size_t index;
        std::int64_t depth;
    };

    static std::vector<Handler> handlers(std::string_view table);
    std::vector<Instruction> decode(const Unit* units);
    std::size_t target_of(const Instruction& jump) const;
    void read_locations(const CodeParts& parts);
    void fill_missing_lines(const std::vector<Instruction>& instructions, std::uint32_t first_line);
    void mark_fatal_calls(const std::vector<Instruction>& instructions, const CodeParts& parts);
    void mark_ops_after_calls(const std::vector<Instruction>& instructions);
    void mark_callee_slots(const std::vector<Instruction>& instructions, const CodeParts& parts);
    void mark_as_after_call(std::size_t index);

    PyCodeObject* object_;
    std::size_t start_;
    std::uint32_t variant_ = 0;
    std::vector<Op> ops_; ///< One for each code unit.
};

} // namespace opscope::python
