// Works out the line and offset of every op from the tree that holds it. `PL_curcop` will not do:
// it is wrong in `elsif`, in a block of one statement and when a loop tests its condition again.
#pragma once

#include <cstdint>
#include <vector>

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

struct PlacedOp {
    const OP* op;
    const COP* statement; ///< Null in a tree that has none.
    std::uint32_t offset; ///< Counts the ops of the tree, operands first.
};

std::vector<PlacedOp> place_ops(const OP* root, bool with_null_ops = false);

} // namespace opscope::perl
