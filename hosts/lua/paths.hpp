// Which ops a dispatch stands for. Lua runs a few as part of the one before, with no dispatch.
#pragma once

#include "hosts/lua/vm.hpp"
#include "runcore/dispatch/tracker.hpp"

namespace opscope::lua {

/// Lua's pc has passed an op by the time that it is dispatched. Both of these keep null.
inline const Instruction* op_before(Pc pc) {
    return pc ? static_cast<const Instruction*>(pc) - 1 : nullptr;
}
inline Pc pc_after(const Instruction* op) {
    return op ? op + 1 : nullptr;
}

/// The last op that the dispatch of `op` is sure to start; null for null.
const Instruction* working_op(const Instruction* op);

/// See `Tracker::Guide::trace`. `from` and `op` are the ops that were dispatched.
void trace_path(const Instruction* from, const Instruction* op, Path& path);

} // namespace opscope::lua
