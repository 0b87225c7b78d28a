// The call tree upside down: each function that has a self cost, and under it its callers.
#pragma once

#include "reports/lines.hpp"

namespace opscope::reports {

struct InvertedNode {
    Index parent; ///< It comes before its children; `no_index` at the top.
    Index function;
    Cost cost; ///< What its top function cost when it was called along this path.
};

/// The whole would be as large as the tree times its depth, so the narrowest paths are left out.
std::vector<InvertedNode> inverted_tree(const Profile& profile);

} // namespace opscope::reports
