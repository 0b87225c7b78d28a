#include "hosts/lua/paths.hpp"

#include "hosts/lua/bytecode.hpp"

namespace opscope::lua {

const Instruction* working_op(const Instruction* op) {
    return op && is_any(op, start_iterating) ? jump_target(op) : op;
}

void trace_path(const Instruction* from, const Instruction* op, Path& path) {
    if (const Instruction* last = working_op(from); last && ran_next_unseen(last, op)) {
        path.ops.push_back(last + 1);
    }
    path.ops.push_back(op);
    if (working_op(op) != op) {
        path.ops.push_back(working_op(op));
    }
}

} // namespace opscope::lua
