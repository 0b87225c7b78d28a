#include "profile/profile.hpp"

namespace opscope::profile {

std::vector<Cost> inclusive_costs_of_nodes(const Profile& profile) {
    std::vector<Cost> costs(profile.tree.size());
    for (std::size_t i = costs.size(); i-- > 0;) {
        const Node& node = profile.tree[i];
        costs[i] += node.self;
        if (node.parent != no_index) {
            costs[node.parent] += costs[i];
        }
    }
    return costs;
}

} // namespace opscope::profile
