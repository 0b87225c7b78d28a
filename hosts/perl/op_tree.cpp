#include "hosts/perl/tree_walk.hpp"

namespace opscope::perl {

std::vector<PlacedOp> place_ops(const OP* root, bool with_null_ops) {
    return TreeWalk(OwnMemory{}, PL_opargs, with_null_ops).run(root);
}

} // namespace opscope::perl
