// The calling-context tree, cut down to its costliest nodes. Nothing here recurses.
#include "reports/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opscope::reports {
namespace {

/// Deeper nodes give their depth as a number, or the names would have no room left.
constexpr std::size_t deepest_indent = 20;

struct Branch {
    bool kept = false;
    Cost self;
    Cost inclusive;
    std::vector<Index> children; ///< Those that are shown, the costliest first.
};

/// Keeps what runs beneath a focused function and not beneath an ignored one, and the way there.
std::vector<Branch> weigh(const Profile& profile, const ViewOptions& options) {
    const std::vector<bool> kept = options.filter.nodes(profile);
    std::vector<Branch> branches(profile.tree.size());
    for (Index i = 0; i < branches.size(); ++i) {
        if (const profile::Node& node = profile.tree[i]; kept[i]) {
            branches[i] = {node.calls != 0 || node.self != Cost{}, node.self, node.self, {}};
        }
    }
    for (std::size_t i = branches.size(); i-- > 0;) {
        if (const Index parent = profile.tree[i].parent; parent != no_index && branches[i].kept) {
            branches[parent].kept = true;
            branches[parent].inclusive += branches[i].inclusive;
        }
    }
    return branches;
}

/// A parent weighs no less than its child and has the lower index, so it always comes first.
std::vector<Index> costliest_first(const std::vector<Branch>& branches, Metric metric) {
    std::vector<Index> order;
    for (Index i = 0; i < branches.size(); ++i) {
        if (branches[i].kept) {
            order.push_back(i);
        }
    }
    std::ranges::stable_sort(order, std::greater{}, [&](Index i) {
        return std::pair(branches[i].inclusive[metric], branches[i].inclusive[Metric::ops]);
    });
    return order;
}

struct Visit {
    Index node;
    std::size_t depth;
    bool last; ///< Among its siblings.
};

/// `lasts` holds `Visit::last` for each node on the path from the root.
std::string guide(const std::vector<bool>& lasts) {
    const std::size_t depth = lasts.size() - 1;
    std::string text;
    for (std::size_t level = 1; level < std::min(depth, deepest_indent + 1); ++level) {
        text += lasts[level] ? "  " : "│ ";
    }
    if (depth > deepest_indent) {
        return fmt::format("{}[{}] ", text, depth);
    }
    return depth == 0 ? text : text + (lasts.back() ? "└ " : "├ ");
}

Table draw(const Scale& scale, const std::vector<Branch>& branches, const std::vector<Index>& roots,
           const Terminal& terminal) {
    using enum Column::Kind;
    const Profile& profile = scale.profile;
    Table table({{"share"},
                 {scale.title("inclusive")},
                 {"self"},
                 {"calls", figure, profile.measured.calls},
                 {"function", name},
                 {"defined at", place, terminal.width == 0 || terminal.width >= 110}});
    std::vector<Visit> pending;
    const auto push = [&](const std::vector<Index>& nodes, std::size_t depth) {
        for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
            pending.push_back({*node, depth, node == nodes.rbegin()});
        }
    };
    std::vector<bool> lasts;
    for (push(roots, 0); !pending.empty();) {
        const Visit visit = pending.back();
        pending.pop_back();
        lasts.resize(visit.depth);
        lasts.push_back(visit.last);
        const Branch& branch = branches[visit.node];
        const profile::Node& node = profile.tree[visit.node];
        table.add({scale.share_cell(branch.inclusive),
                   scale.amount_cell(branch.inclusive),
                   scale.amount_cell(branch.self),
                   count_cell(node.calls),
                   {.text = function_cell(profile, node.function).text, .lead = guide(lasts)},
                   place_cell(profile, node.function)});
        push(branch.children, visit.depth + 1);
    }
    return table;
}

} // namespace

std::string tree_view(const Profile& profile, const ViewOptions& options) {
    require_tree(profile);
    const Scale scale{profile, metric_of(profile)};
    std::vector<Branch> branches = weigh(profile, options);
    const std::vector<Index> order = costliest_first(branches, scale.metric);
    const std::size_t shown = within_limit(order.size(), options);
    std::vector<Index> roots;
    for (std::size_t i = 0; i < shown; ++i) {
        const Index parent = profile.tree[order[i]].parent;
        (parent == no_index ? roots : branches[parent].children).push_back(order[i]);
    }
    const Table table = draw(scale, branches, roots, options.terminal);
    return table.render(options.terminal) + rest_note(order.size() - shown, "", options) +
           table.footnote(options.terminal);
}

} // namespace opscope::reports
