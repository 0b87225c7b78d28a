#include "profile/transform/natives.hpp"

#include "profile/builder.hpp"

#include <utility>

namespace opscope::profile {
namespace {

/// Joins the nodes that have come to be the same. One for which `is_gone` joins its parent.
template <class IsGone>
void join_nodes(Profile& profile, IsGone is_gone) {
    Builder builder;
    std::vector<Index> places;
    for (Node node : profile.tree) {
        node.parent = node.parent == no_index ? no_index : places[node.parent];
        if (!is_gone(node)) {
            places.push_back(builder.add(node));
        } else if (node.parent == no_index) { // The tree was too full for its path.
            places.push_back(builder.add(Node{.self = node.self}));
        } else {
            places.push_back(node.parent);
            builder.profile().tree[node.parent].self += node.self;
        }
    }
    profile.tree = std::move(builder.profile().tree);
}

/// Takes a native's cost from its caller. In a killed run, the native may have a little more cost
/// than its caller.
void take_from_caller(Profile& profile, Node& node) {
    Site& site = profile.sites[node.site];
    Cost& callers = profile.functions[site.function].self;
    node.self = node.self.at_most(profile.measured.op_time ? site.outside_natives() : callers);
    callers -= node.self;
    site.in_natives += node.self.at_most(site.outside_natives());
}

} // namespace

Profile natives_as_functions(Profile profile) {
    if (profile.natives.empty()) {
        return profile;
    }
    const auto first = static_cast<Index>(profile.functions.size());
    for (const std::string& name : profile.natives) {
        profile.functions.push_back(
            {name, static_cast<Index>(profile.files.size()), 0, 0, {}, {}, true});
    }
    profile.files.push_back({std::string(native_file), ""});
    for (Call& call : profile.calls) {
        if (call.via != no_index) {
            call.behind = std::exchange(call.caller, first + std::exchange(call.via, no_index));
        }
    }
    for (Node& node : profile.tree) {
        if (node.is_native()) {
            take_from_caller(profile, node);
            node.function = first + node.native;
        }
    }

    const std::vector<Cost> inclusive = inclusive_costs_of_nodes(profile);
    const std::vector<bool> outermost = outermost_nodes(profile);
    Builder calls;
    for (std::size_t i = 0; i < profile.tree.size(); ++i) {
        if (Node& node = profile.tree[i]; node.is_native()) {
            const Site& site = profile.sites[node.site];
            const Cost cost = outermost[i] ? inclusive[i] : Cost{};
            calls.add(Call{site.function, node.function, site.line, site.offset, node.calls, cost});
            Function& native = profile.functions[node.function];
            native.calls += node.calls;
            native.self += node.self;
            native.inclusive += cost;
            node.native = node.site = no_index;
        }
    }
    std::ranges::copy(calls.profile().calls, std::back_inserter(profile.calls));
    join_nodes(profile, [](const Node&) { return false; });
    profile.natives.clear();
    return profile;
}

void drop_natives(Profile& profile, const std::vector<bool>& chosen) {
    if (std::ranges::count(chosen, true) == 0) {
        return;
    }
    Builder rest;
    std::vector<Index> numbers;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        numbers.push_back(chosen[i] ? no_index : rest.native(profile.natives[i]));
    }
    join_nodes(profile, [&](const Node& node) { return node.is_native() && chosen[node.native]; });
    for (Node& node : profile.tree) {
        node.native = node.is_native() ? numbers[node.native] : no_index;
    }
    for (Call call : profile.calls) {
        call.via = call.via == no_index ? no_index : numbers[call.via];
        rest.add(call);
    }
    profile.calls = std::move(rest.profile().calls);
    profile.natives = std::move(rest.profile().natives);
}

void drop_natives(Profile& profile) {
    drop_natives(profile, std::vector<bool>(profile.natives.size(), true));
    profile.measured.natives = false;
}

void keep_shared_natives(Profile& one, Profile& other) {
    if (one.measured.natives != other.measured.natives) {
        drop_natives(one);
        drop_natives(other);
    }
}

} // namespace opscope::profile
