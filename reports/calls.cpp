#include "reports/calls.hpp"

#include "profile/call_files.hpp"
#include "profile/share_out.hpp"

#include <span>
#include <utility>

namespace opscope::reports {
namespace {

using Edge = std::pair<Index, Index>;

/// For each caller and callee, the cost of the paths on which the caller's last frame calls that.
std::map<Edge, Cost> costs_in_tree(const Profile& profile) {
    const std::vector<Cost> inclusive = inclusive_costs_of_nodes(profile);
    std::vector<std::vector<Index>> children(profile.tree.size());
    struct Visit {
        Index node;
        bool is_leaving = false;
        Cost* outer_edge = nullptr;
    };
    std::vector<Visit> work;
    for (Index i = 0; i < profile.tree.size(); ++i) {
        const Index parent = profile.tree[i].parent;
        if (profile.tree[i].function != no_index) {
            parent == no_index ? work.push_back({i}) : children[parent].push_back(i);
        }
    }
    std::map<Edge, Cost> costs;
    std::vector<Cost*> open_edges(profile.functions.size()); // From each function's last frame.
    while (!work.empty()) {
        const Visit visit = work.back();
        work.pop_back();
        const profile::Node& node = profile.tree[visit.node];
        if (node.parent != no_index) {
            const Index caller = profile.tree[node.parent].function;
            if (visit.is_leaving) {
                open_edges[caller] = visit.outer_edge;
                continue;
            }
            Cost& edge = costs[{caller, node.function}] += inclusive[visit.node];
            work.push_back({visit.node, true, std::exchange(open_edges[caller], &edge)});
        }
        if (Cost* outer = open_edges[node.function]) {
            *outer -= inclusive[visit.node];
        }
        for (const Index child : children[visit.node]) {
            work.push_back({child});
        }
    }
    return costs;
}

/// The tree does not say which line made a call. `lines` are those of one caller and callee.
void split_among(std::span<LineCall> lines, const Cost& in_tree, bool is_tree_whole) {
    for (const MetricRow& metric : metrics) {
        std::vector<std::uint64_t> recorded;
        std::vector<std::uint64_t> counts;
        for (const LineCall& call : lines) {
            recorded.push_back(call.inclusive[metric.id]);
            counts.push_back(call.count);
        }
        const std::uint64_t sum = std::reduce(recorded.begin(), recorded.end());
        const std::uint64_t whole = std::max(in_tree[metric.id], is_tree_whole ? 0 : sum);
        const auto parts =
            profile::share_out(whole, sum >= whole / 2 && sum != 0 ? recorded : counts);
        for (std::size_t i = 0; i < lines.size(); ++i) {
            lines[i].for_caller[metric.id] = parts[i];
        }
    }
}

/// A tree that was cut short or compensated may be a little off. `calls` are those of `caller`.
void fit_to(const profile::Function& caller, std::span<LineCall> calls) {
    for (const MetricRow& metric : metrics) {
        std::vector<std::uint64_t> parts;
        for (const LineCall& call : calls) {
            parts.push_back(call.for_caller[metric.id]);
        }
        parts = profile::share_out(caller.inclusive[metric.id] - caller.self[metric.id], parts);
        for (std::size_t i = 0; i < calls.size(); ++i) {
            calls[i].for_caller[metric.id] = parts[i];
        }
    }
}

/// Calls `visit` with each run of neighbours that have the same `key`.
template <class Key, class Visit>
void for_each_run(std::span<LineCall> calls, Key key, Visit visit) {
    while (!calls.empty()) {
        const auto end = std::ranges::find_if(
            calls, [&](const LineCall& call) { return key(call) != key(calls.front()); });
        visit(std::span(calls.begin(), end));
        calls = {end, calls.end()};
    }
}

void work_out_costs_for_callers(const Profile& profile, std::span<LineCall> calls) {
    std::map<Edge, Cost> in_tree = costs_in_tree(profile);
    const bool is_whole = std::ranges::count(profile.tree, no_index, &profile::Node::function) == 0;
    const auto edge_of = [](const LineCall& call) { return Edge(call.caller, call.callee); };
    for_each_run(calls, edge_of, [&](std::span<LineCall> lines) {
        split_among(lines, in_tree[edge_of(lines.front())], is_whole);
    });
    for_each_run(calls, std::mem_fn(&LineCall::caller), [&](std::span<LineCall> own) {
        if (own.front().caller != no_index) {
            fit_to(profile.functions[own.front().caller], own);
        }
    });
}

} // namespace

std::vector<LineCall> calls_by_line(const Profile& profile) {
    const profile::CallFiles files(profile);
    std::vector<LineCall> calls;
    calls.reserve(profile.calls.size());
    for (const profile::Call& call : profile.calls) {
        calls.push_back({call, call.caller == no_index ? no_index : files.of(call)});
    }
    const auto key = [](const LineCall& call) {
        return std::tie(call.caller, call.callee, call.line, call.file, call.behind);
    };
    std::ranges::stable_sort(calls, {}, key);
    std::vector<LineCall> sums;
    for_each_run(calls, key, [&](std::span<LineCall> same) {
        LineCall& sum = sums.emplace_back(same.front());
        for (const LineCall& call : same.subspan(1)) {
            sum.count += call.count;
            sum.inclusive += call.inclusive;
        }
        sum.for_caller = sum.inclusive;
    });
    if (!profile.tree.empty()) {
        work_out_costs_for_callers(profile, sums);
    }
    return sums;
}

} // namespace opscope::reports
