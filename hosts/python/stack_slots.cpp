// Works out where in its frame each call op has its callee. The running interpreter keeps its stack
// pointer in a register, but the stack's depth at an op is always the same.
#include "hosts/python/code.hpp"

#include <algorithm>
#include <utility>

namespace opscope::python {
namespace {

bool calls_object(const Op& op) {
    return opcodes[op.opcode].calls && opcodes[op.opcode].name.starts_with("CALL");
}

std::int64_t stack_effect(const Op& op, std::uint32_t argument, bool jumps) {
    // The value that a generator is first resumed with. Before 3.13 the compiler leaves it out.
    if (op.opcode == RETURN_GENERATOR) {
        return 1;
    }
    // Its argument holds two counts.
    argument = op.opcode == UNPACK_EX ? (argument & 0xff) + (argument >> 8) : argument;
    const StackEffect& effect = stack_effects[op.opcode];
    return effect.by_low_bits[argument % 16] + std::int64_t{argument / 16} * effect.for_each_16 +
           (jumps ? effect.of_jump : 0);
}

} // namespace

// Code that no compiler would make gets no slots, so that nothing stale is taken for a callee.
void Code::mark_callee_slots(const std::vector<Instruction>& instructions, const CodeParts& parts) {
    constexpr int unknown = -1;
    std::vector<std::int64_t> depths(ops_.size(), unknown);
    std::vector<Handler> starts = handlers(parts.exception_table);
    starts.push_back({0, 0});
    bool is_sound = true;
    while (is_sound && !starts.empty()) {
        std::int64_t depth = starts.back().depth;
        auto at =
            std::ranges::lower_bound(instructions, starts.back().index, {}, &Instruction::index);
        starts.pop_back();
        for (; is_sound && at != instructions.end(); ++at) {
            Op& op = ops_[at->index];
            if (const std::int64_t known = std::exchange(depths[at->index], depth);
                known != unknown) {
                is_sound = known == depth;
                break;
            }
            const Flow flow = opcodes[op.opcode].flow;
            if (flow == Flow::jump || flow == Flow::jump_back) {
                const std::int64_t after = depth + stack_effect(op, at->argument, true);
                starts.push_back({op.target, std::max<std::int64_t>(after, 0)});
            }
            if (always_jumps(op) || (flow == Flow::exit && op.opcode != YIELD_VALUE)) {
                break;
            }
            depth += stack_effect(op, at->argument, false);
            is_sound = depth >= 0 && depth - 1 <= parts.fields.co_stacksize;
            // A call leaves its result in the first of the two slots.
            if (const std::int64_t slot = parts.fields.co_nlocalsplus + depth;
                calls_object(op) && slot <= UINT16_MAX) {
                op.callee_slot = static_cast<std::uint16_t>(slot);
            }
        }
    }
    for (std::size_t i = 0; !is_sound && i < ops_.size(); ++i) {
        ops_[i].callee_slot = 0;
    }
}

} // namespace opscope::python
