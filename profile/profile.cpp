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

std::vector<bool> outermost_nodes(const Profile& profile) {
    std::vector<std::vector<Index>> children(profile.tree.size());
    std::vector<std::pair<Index, bool>> work; // A node, and whether the walk is leaving it.
    for (Index i = 0; i < profile.tree.size(); ++i) {
        if (profile.tree[i].parent == no_index) {
            work.emplace_back(i, false);
        } else {
            children[profile.tree[i].parent].push_back(i);
        }
    }
    std::vector<bool> outermost(profile.tree.size());
    std::vector<bool> on_path(profile.functions.size());
    while (!work.empty()) {
        const auto [node, leaving] = work.back();
        work.pop_back();
        const Index function = profile.tree[node].function;
        if (leaving) {
            on_path[function] = false;
            continue;
        }
        if (function != no_index && !on_path[function]) {
            on_path[function] = outermost[node] = true;
            work.emplace_back(node, true);
        }
        for (const Index child : children[node]) {
            work.emplace_back(child, false);
        }
    }
    return outermost;
}

void for_each_cost(Profile& profile, const std::function<void(Cost&)>& change) {
    change(profile.total);
    for (Function& function : profile.functions) {
        change(function.self);
        change(function.inclusive);
    }
    for (Site& site : profile.sites) {
        change(site.self);
    }
    for (Call& call : profile.calls) {
        change(call.inclusive);
    }
    for (Node& node : profile.tree) {
        change(node.self);
    }
    for (Thread& thread : profile.threads) {
        change(thread.self);
    }
}

void fit_to_self_costs(Profile& profile) {
    for (Function& function : profile.functions) {
        function.inclusive = function.inclusive.at_least(function.self).at_most(profile.total);
    }
    for (Call& call : profile.calls) {
        call.inclusive = call.inclusive.at_most(profile.functions[call.callee].inclusive);
    }
    Cost left = profile.total;
    for (Node& node : profile.tree) {
        node.self = node.self.at_most(left);
        left -= node.self;
    }
}

} // namespace opscope::profile
