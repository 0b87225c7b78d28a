// A row for each file, or for each package.
#include "reports/ranking.hpp"
#include "reports/scope.hpp"
#include "reports/text.hpp"

#include <map>

namespace opscope::reports {
namespace {

/// Adds each node's inclusive cost to its group, unless a node above it is of that group too.
void add_inclusive_costs(const Profile& profile, const std::vector<Index>& groups,
                         std::vector<Entry>& entries) {
    const auto group_of = [&](Index node) {
        const Index function = profile.tree[node].function;
        return function == no_index ? no_index : groups[function];
    };
    const std::vector<Cost> costs = inclusive_costs_of_nodes(profile);
    for (Index node = 0; node < profile.tree.size(); ++node) {
        Index above = profile.tree[node].parent;
        while (above != no_index && group_of(above) != group_of(node)) {
            above = profile.tree[above].parent;
        }
        if (above == no_index && group_of(node) != no_index) {
            entries[group_of(node)].inclusive += costs[node];
        }
    }
}

/// `names` has the name of each function's group.
std::string group_view(const Profile& profile, const std::vector<std::string>& names, Column column,
                       const ViewOptions& options) {
    using enum Column::Kind;
    require_tree(profile);
    const Scale scale{profile, metric_of(profile)};
    const std::vector<bool> kept = options.filter.functions(profile);
    std::map<std::string_view, Index> numbers;
    std::vector<Index> groups(names.size(), no_index);
    std::vector<Entry> entries;
    for (Index i = 0; i < names.size(); ++i) {
        if (kept[i] && ran(profile.functions[i])) {
            groups[i] = numbers.try_emplace(names[i], numbers.size()).first->second;
            entries.resize(numbers.size(), {.item = groups[i], .name = names[i]});
            entries[groups[i]].self += profile.functions[i].self;
            entries[groups[i]].count += profile.functions[i].calls;
        }
    }
    add_inclusive_costs(profile, groups, entries);
    for (Entry& entry : entries) { // A truncated tree lacks some of the cost.
        entry.inclusive = entry.inclusive.at_least(entry.self);
    }
    return ranking(
        std::move(entries), scale, options,
        scale.columns({{"share"},
                       {scale.title("self")},
                       {"inclusive"},
                       {"share", extra},
                       {"calls", figure, profile.measured.calls}},
                      {{"ops", options.sort == Sort::ops ? figure : extra, scale.has_ops_too()},
                       std::move(column)}),
        [&](const Entry& entry) {
            return scale.cells({scale.share_cell(entry.self),
                                scale.amount_cell(entry.self),
                                scale.amount_cell(entry.inclusive),
                                {scale.share_cell(entry.inclusive).text},
                                count_cell(entry.count)},
                               entry.self,
                               {count_cell(entry.self[Metric::ops]), {printable(entry.name)}});
        });
}

} // namespace

std::string file_view(const Profile& profile, const ViewOptions& options) {
    std::vector<std::string> names;
    for (const profile::Function& function : profile.functions) {
        const std::string& path = profile.files[function.file].name;
        names.push_back(path.empty() ? function.name : path);
    }
    return group_view(profile, names, {"file", Column::Kind::name}, options);
}

std::string package_view(const Profile& profile, const ViewOptions& options) {
    return group_view(profile, packages_of_functions(profile), {"package", Column::Kind::name},
                      options);
}

} // namespace opscope::reports
