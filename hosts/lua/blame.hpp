// Works out which op a sample fell in, from the place where the VM noticed it.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

/// The new VM notices a hook only at calls, returns, jumps and ops that take a slow path, so a
/// sample belongs to the whole straight run of ops that ends at `noticing`. `random` picks one of
/// them.
const Instruction* op_in_run(const Proto& proto, const Instruction* noticing, unsigned random);

/// The op after which the new VM called a new hook before `pc`, as far as the code tells.
const Instruction* op_that_noticed(const Proto& proto, const Instruction* pc);

} // namespace opscope::lua
