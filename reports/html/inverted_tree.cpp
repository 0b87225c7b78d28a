#include "reports/html/inverted_tree.hpp"

#include <algorithm>
#include <deque>

namespace opscope::reports {
namespace {

constexpr std::size_t most_nodes = 20'000;
constexpr std::uint64_t narrowest_part = 2000;

/// The way from a node of the tree towards its root.
struct Walk {
    Index start;
    Index at;
};

bool is_wide(const Cost& cost, const Cost& total) {
    return std::ranges::any_of(selectable_metrics, [&](const MetricRow& metric) {
        return cost[metric.id] > total[metric.id] / narrowest_part;
    });
}

} // namespace

std::vector<InvertedNode> inverted_tree(const Profile& profile) {
    std::deque<std::pair<Index, std::vector<Walk>>> work{{no_index, {}}};
    for (Index i = 0; i < profile.tree.size(); ++i) {
        if (profile.tree[i].self != Cost{}) {
            work.front().second.push_back({i, i});
        }
    }
    std::vector<InvertedNode> nodes;
    for (; !work.empty() && nodes.size() < most_nodes; work.pop_front()) {
        const auto& [parent, walks] = work.front();
        std::map<Index, std::pair<Cost, std::vector<Walk>>> callers;
        for (const auto [start, at] : walks) {
            auto& [cost, further] = callers[profile.tree[at].function];
            cost += profile.tree[start].self;
            if (profile.tree[at].parent != no_index) {
                further.push_back({start, profile.tree[at].parent});
            }
        }
        for (auto& [function, found] : callers) {
            if (parent == no_index || is_wide(found.first, profile.total)) {
                work.emplace_back(static_cast<Index>(nodes.size()), std::move(found.second));
                nodes.push_back({parent, function, found.first});
            }
        }
    }
    return nodes;
}

} // namespace opscope::reports
