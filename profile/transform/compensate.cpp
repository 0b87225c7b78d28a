#include "profile/transform/compensate.hpp"

#include "profile/transform/real.hpp"

#include <algorithm>
#include <map>

namespace opscope::profile {
namespace {

using Costs = std::vector<Cost*>;

/// A time before and after compensation.
struct Change {
    std::uint64_t before = 0;
    std::uint64_t after = 0;

    Change& operator+=(const Change& other) {
        before += other.before;
        after += other.after;
        return *this;
    }

    /// Changes `ns` in the same proportion.
    [[nodiscard]] std::uint64_t applied_to(std::uint64_t ns) const {
        if (ns == before || before == 0) {
            return ns == before ? after : ns;
        }
        const double kept = std::min(1.0, real(after) / real(before));
        return std::min(ns, static_cast<std::uint64_t>(real(ns) * kept));
    }
};

Cost sum_of(const Costs& parts) {
    Cost sum;
    for (const Cost* part : parts) {
        sum += *part;
    }
    return sum;
}

/// Makes the times of `parts` sum to `ns`. Overhead follows ops, not time, so a function that
/// waits under one caller and computes under another keeps its waiting.
void shrink_to(const Costs& parts, std::uint64_t ns) {
    const Cost sum = sum_of(parts);
    if (ns >= sum[Metric::time]) {
        return;
    }
    const double per_op = real(sum[Metric::time] - ns) / std::max(1.0, real(sum[Metric::ops]));
    const auto weight = [&](const Cost& part) {
        // The second term keeps a part whose ops were quicker than the rest from vanishing.
        return std::max(real(part[Metric::time]) - per_op * real(part[Metric::ops]),
                        real(part[Metric::time]) * real(ns) / real(sum[Metric::time]) / 100);
    };
    double weights = 0;
    for (const Cost* part : parts) {
        weights += weight(*part);
    }
    std::uint64_t left = ns;
    std::uint64_t room = sum[Metric::time];
    for (Cost* part : parts) {
        const double own = weight(*part);
        const double due = own < weights ? real(left) * own / weights : real(left);
        weights -= own;
        room -= (*part)[Metric::time];
        // No part grows, and the later ones can always hold what is left.
        (*part)[Metric::time] =
            std::clamp(static_cast<std::uint64_t>(due), left - std::min(left, room),
                       std::min(left, (*part)[Metric::time]));
        left -= (*part)[Metric::time];
    }
}

/// Returns what became of each node's self time.
std::vector<Change> shrink_tree(Profile& run, const std::vector<Change>& selves,
                                const std::vector<Change>& sites) {
    std::vector<Change> changes;
    std::vector<Change> natives_of(run.functions.size());
    std::vector<Costs> nodes_of(run.functions.size());
    Costs truncated;
    for (Node& node : run.tree) {
        changes.push_back({node.self[Metric::time], 0});
        if (node.is_native() && node.function != no_index) { // It shrinks with its site.
            node.self[Metric::time] = sites[node.site].applied_to(node.self[Metric::time]);
            natives_of[node.function] += {changes.back().before, node.self[Metric::time]};
        } else {
            (node.function == no_index ? truncated : nodes_of[node.function]).push_back(&node.self);
        }
    }
    std::uint64_t left = run.total[Metric::time];
    for (std::size_t i = 0; i < nodes_of.size(); ++i) {
        const std::uint64_t before = sum_of(nodes_of[i])[Metric::time] + natives_of[i].before;
        const std::uint64_t ns = std::min(selves[i].applied_to(before), selves[i].after);
        shrink_to(nodes_of[i], ns - std::min(ns, natives_of[i].after));
        left -= ns;
    }
    shrink_to(truncated, left);
    for (std::size_t i = 0; i < changes.size(); ++i) {
        changes[i].after = run.tree[i].self[Metric::time];
    }
    return changes;
}

/// Inclusive times follow the tree: exactly, unless it was truncated.
void shrink_inclusive(Profile& run, const std::vector<Change>& selves, std::vector<Change> nodes) {
    using CallerAndCallee = std::pair<Index, Index>;
    const std::vector<bool> outermost = outermost_nodes(run);
    std::vector<Change> functions(run.functions.size());
    std::map<CallerAndCallee, Change> edges;
    for (std::size_t i = nodes.size(); i-- > 0;) {
        const Node& node = run.tree[i];
        if (node.parent != no_index) {
            nodes[node.parent] += nodes[i];
        }
        if (outermost[i]) {
            const Index caller =
                node.parent == no_index ? no_index : run.tree[node.parent].function;
            functions[node.function] += nodes[i];
            edges[{caller, node.function}] += nodes[i];
        }
    }
    for (std::size_t i = 0; i < functions.size(); ++i) {
        std::uint64_t& ns = run.functions[i].inclusive[Metric::time];
        const Change& model = functions[i].before != 0 ? functions[i] : selves[i];
        functions[i] = {ns,
                        std::clamp(model.applied_to(ns), selves[i].after, run.total[Metric::time])};
        ns = functions[i].after;
    }
    std::map<CallerAndCallee, Costs> calls;
    for (Call& call : run.calls) {
        calls[{call.caller, call.callee}].push_back(&call.inclusive);
    }
    for (const auto& [ends, costs] : calls) {
        const Change& callee = functions[ends.second];
        const Change& model = edges[ends].before != 0 ? edges[ends] : callee;
        shrink_to(costs, std::min(model.applied_to(sum_of(costs)[Metric::time]), callee.after));
    }
}

} // namespace

void compensate(Profile& run, std::span<const std::uint64_t> overheads) {
    // No overhead lies in a wait or a collection, so those are set aside meanwhile.
    for_each_cost(run, [](Cost& cost) { cost[Metric::time] = cost.plain_time(); });
    std::vector<Change> sites;
    std::vector<Change> selves;
    for (const Function& function : run.functions) {
        selves.push_back({function.self[Metric::time], function.self[Metric::time]});
    }
    for (std::size_t i = 0; i < run.sites.size(); ++i) {
        Site& site = run.sites[i];
        sites.push_back({site.self[Metric::time], site.self[Metric::time] - overheads[i]});
        site.self[Metric::time] = sites.back().after;
        run.functions[site.function].self[Metric::time] = selves[site.function].after -=
            overheads[i];
        run.total[Metric::time] -= overheads[i];
    }
    shrink_inclusive(run, selves, shrink_tree(run, selves, sites));
    Costs threads;
    for (Thread& thread : run.threads) {
        threads.push_back(&thread.self);
    }
    shrink_to(threads, run.total[Metric::time]);
    for_each_cost(run,
                  [](Cost& cost) { cost[Metric::time] += cost[Metric::wait] + cost[Metric::gc]; });
    fit_to_self_costs(run);
    run.compensated = true;
}

} // namespace opscope::profile
