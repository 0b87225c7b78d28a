#include "hosts/lua/blame.hpp"

#include "hosts/lua/bytecode.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace opscope::lua {
namespace {

/// Bounds the work of one sample in a huge function.
constexpr std::ptrdiff_t reach = 1000;

std::span<const Instruction> near(const Proto& proto, const Instruction* pc) {
    return {pc - std::min(pc - proto.code, reach),
            pc + std::min(proto.code + proto.size - pc, reach)};
}

/// Whether the VM looks for a hook whenever it passes from `pc` to the next op, if it can at all.
bool ends_run(const Proto& proto, const Instruction* pc) {
    const bool skipped_by_test = pc > proto.code && is_any(pc - 1, test);
    const std::string_view name = op_name(pc);
    return is_any(pc, call | tail_call | returns | iterate) || name == "CONCAT" || name == "LEN" ||
           (is_any(pc, jump) && !skipped_by_test && name != "FORPREP");
}

} // namespace

const Instruction* op_in_run(const Proto& proto, const Instruction* noticing, unsigned random) {
    // Ops before a jump's target may not have run at all, so the run starts at the last target.
    const Instruction* first = near(proto, noticing).data();
    for (const Instruction& op : near(proto, noticing)) {
        if (is_any(&op, jump) && jump_target(&op) <= noticing) {
            first = std::max(first, jump_target(&op));
        }
        if (&op < noticing && ends_run(proto, &op)) {
            first = std::max(first, &op + 1);
        }
    }
    std::vector<const Instruction*> run;
    for (const Instruction* pc = first; pc < noticing; ++pc) {
        if (!is_any(pc, fallback | operand | jump)) {
            run.push_back(pc);
        }
    }
    run.push_back(noticing);
    return run[random % run.size()];
}

const Instruction* op_that_noticed(const Proto& proto, const Instruction* pc) {
    const Instruction* forward = nullptr;
    for (const Instruction& op : near(proto, pc)) {
        if (is_any(&op, jump) && jump_target(&op) == pc && !op_name(&op).ends_with("PREP")) {
            if (&op >= pc) {
                return &op; // A loop's end leads here more often than anything else does.
            }
            forward = &op;
        }
    }
    if (pc == proto.code) {
        return pc;
    }
    const Instruction* before = pc - 1;
    if (forward && !is_any(before, may_allocate | call)) {
        return forward;
    }
    return is_any(before, operand | fallback) ? before - 1 : before;
}

} // namespace opscope::lua
