// The call tree says on whose behalf a collapsed function ran. It does not say from which line, so
// that is worked out from the calls.
#include "profile/transform/collapse.hpp"

#include "profile/builder.hpp"
#include "profile/call_files.hpp"
#include "profile/share_out.hpp"
#include "profile/transform/natives.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace opscope::profile {
namespace {

/// Splits a call's figures as those of `models` are split. A cost that they lack goes by their
/// counts. The parts have the models' ends and places.
std::vector<Call> split_call(const Call& whole, std::vector<Call> models) {
    std::vector<std::uint64_t> counts(models.size());
    std::ranges::transform(models, counts.begin(), &Call::count);
    for (const MetricRow& metric : metrics) {
        std::vector<std::uint64_t> parts(models.size());
        std::ranges::transform(models, parts.begin(),
                               [&](const Call& model) { return model.inclusive[metric.id]; });
        const bool is_known = std::ranges::count(parts, 0) != std::ssize(parts);
        parts = share_out(whole.inclusive[metric.id], is_known ? parts : counts);
        for (std::size_t i = 0; i < models.size(); ++i) {
            models[i].inclusive[metric.id] = parts[i];
        }
    }
    counts = share_out(whole.count, counts);
    for (std::size_t i = 0; i < models.size(); ++i) {
        models[i].count = counts[i];
    }
    return models;
}

class Collapser {
public:
    Collapser(const Profile& from, const std::vector<bool>& chosen) : from_(from), chosen_(chosen) {
        for (const Call& call : from.calls) {
            calls_[{call.caller, call.callee}].push_back(call);
        }
    }

    Profile run() && {
        copy_header();
        copy_functions();
        copy_sites();
        fold_tree();
        place_folded_costs();
        copy_calls();
        finish_stand_in();
        copy_threads();
        drop_uncalled_natives();
        return std::move(to_.profile());
    }

private:
    /// A caller and a callee, as `from_` numbers them.
    using Edge = std::pair<Index, Index>;

    /// What became of a node of the old tree.
    struct Place {
        Index node = no_index; ///< In the new tree.
        /// For a collapsed node: the last function above it that stays, or `no_index`, and the
        /// collapsed one that this called.
        Edge way_in{no_index, no_index};
    };

    [[nodiscard]] bool is_chosen(Index function) const {
        return function != no_index && chosen_[function];
    }

    Index file(Index old) {
        const Index added = to_.file(from_.files[old].name);
        if (File& kept = to_.profile().files[added]; kept.source.empty()) {
            kept = from_.files[old];
        }
        return added;
    }

    Index stand_in() {
        if (stand_in_ == no_index) {
            stand_in_ = to_.add(Function{std::string(collapsed_name), to_.file(""), 0, 0, {}, {}});
        }
        return stand_in_;
    }

    Index moved(Index function) {
        return function == no_index ? no_index : chosen_[function] ? stand_in() : moved_[function];
    }

    Index owner(const Edge& way_in) {
        return way_in.first == no_index ? stand_in() : moved_[way_in.first];
    }

    void copy_header() {
        Profile& to = to_.profile() = from_;
        to.files.clear();
        to.ops.clear();
        to.annotations.resize(1);
        to.functions.clear();
        to.sites.clear();
        to.calls.clear();
        to.tree.clear();
        to.is_collapsed = true;
        for (const std::string& op : from_.ops) { // Pairs go on using these numbers.
            to_.op(op);
        }
    }

    void copy_functions() {
        for (Function function : from_.functions) {
            const bool stays = !chosen_[moved_.size()];
            unfolded_.push_back(stays ? Cost{} : function.self);
            function.file = stays ? file(function.file) : 0;
            moved_.push_back(stays ? to_.add(function) : no_index);
        }
    }

    void copy_sites() {
        for (Site site : from_.sites) {
            moved_sites_.push_back(no_index);
            if (!chosen_[site.function]) {
                site.function = moved_[site.function];
                site.file = file(site.file);
                site.op = to_.op(from_.ops[site.op]);
                site.annotations = to_.annotations(from_.annotations[site.annotations]);
                moved_sites_.back() = to_.add(site);
            }
        }
    }

    void fold_tree() {
        const std::vector<Cost> inclusive = inclusive_costs_of_nodes(from_);
        std::vector<Place> places;
        for (const Node& node : from_.tree) {
            const Index caller =
                node.parent == no_index ? no_index : from_.tree[node.parent].function;
            const Place above = node.parent == no_index ? Place{} : places[node.parent];
            const Cost& cost = inclusive[places.size()];
            if (node.is_native()) {
                places.push_back(place_native(node, above));
                continue;
            }
            if (is_chosen(node.function)) {
                const Edge way_in = is_chosen(caller) ? above.way_in : Edge{caller, node.function};
                places.push_back({fold(node, outside_native(above.node), way_in), way_in});
                ways_to_[{node.function, no_index}].push_back(way(way_in, node.calls, cost));
                continue;
            }
            places.push_back(
                {to_.add(Node{above.node, moved(node.function), node.calls, node.self})});
            if (is_chosen(caller) && node.function != no_index) {
                ways_to_[{caller, node.function}].push_back(way(above.way_in, node.calls, cost));
            }
        }
    }

    /// A native goes with the function that calls it.
    Place place_native(Node node, const Place& above) {
        if (is_chosen(node.function)) {
            return {fold(node, above.node, above.way_in), above.way_in};
        }
        node.parent = above.node;
        node.function = moved(node.function);
        node.site = moved_sites_[node.site];
        node.native = node.site == no_index ? no_index : node.native;
        return {to_.add(node)};
    }

    /// Guest code does not become a part of the native that called it back.
    Index outside_native(Index node) {
        const std::vector<Node>& tree = to_.profile().tree;
        return node != no_index && tree[node].is_native() ? tree[node].parent : node;
    }

    /// Returns the new node that took the cost: `into`, unless there is none.
    Index fold(const Node& node, Index into, const Edge& way_in) {
        if (into == no_index) {
            into = to_.add(Node{no_index, stand_in(), node.calls, {}});
        }
        // A killed run's tree may be a little ahead of its functions.
        const Cost cost = node.self.at_most(unfolded_[node.function]);
        unfolded_[node.function] -= cost;
        folded_[way_in] += cost;
        to_.profile().tree[into].self += cost;
        return into;
    }

    /// A call from the function that led into collapsed code. Its line is known only if there is
    /// just one that did.
    Call way(const Edge& way_in, std::uint64_t count, const Cost& cost) {
        Call call{.caller = owner(way_in), .count = count, .inclusive = cost};
        const std::vector<Call>& known = calls_[way_in];
        if (!known.empty() &&
            std::ranges::count(known, known.front().line, &Call::line) == std::ssize(known)) {
            call.line = known.front().line;
            call.offset = known.front().offset;
        }
        return call;
    }

    void place_folded_costs() {
        for (const auto& [way_in, cost] : folded_) {
            const Index function = owner(way_in);
            to_.profile().functions[function].self += cost;
            if (way_in.first != no_index) {
                for (const Call& part : split_call({.inclusive = cost}, calls_[way_in])) {
                    add_site(function, part);
                }
            }
        }
    }

    void add_site(Index function, const Call& part) {
        Cost cost;
        for (const MetricRow& metric : metrics) {
            cost[metric.id] = from_.measured.sites_have(metric.id) ? part.inclusive[metric.id] : 0;
        }
        if (cost != Cost{}) {
            to_.add(Site{function, file(call_files_.of(part)), to_.op(collapsed_name), 0,
                         part.offset, part.line, cost});
        }
    }

    void copy_calls() {
        for (const Call& call : from_.calls) {
            if (chosen_[call.callee]) {
                continue;
            }
            for (Call part :
                 is_chosen(call.caller) ? split_call(call, ways_of(call)) : std::vector{call}) {
                part.caller = is_chosen(call.caller) ? part.caller : moved(call.caller);
                part.callee = moved_[call.callee];
                if (part.count != 0 || part.inclusive != Cost{}) {
                    to_.add(part);
                }
            }
        }
    }

    /// A recursive call may have no node of its own, and then any way to its caller will do.
    std::vector<Call> ways_of(const Call& call) {
        for (const Index callee : {call.callee, no_index}) {
            if (const auto found = ways_to_.find({call.caller, callee}); found != ways_to_.end()) {
                return found->second;
            }
        }
        return {{.caller = stand_in(), .inclusive = {}}};
    }

    /// It also takes the cost that has no node, because the tree was truncated.
    void finish_stand_in() {
        Cost inclusive = std::accumulate(unfolded_.begin(), unfolded_.end(), Cost{},
                                         [](Cost sum, const Cost& part) { return sum += part; });
        if (inclusive != Cost{}) {
            const Index function = stand_in();
            to_.profile().functions[function].self += inclusive;
        }
        Profile& to = to_.profile();
        const std::vector<Cost> of_nodes = inclusive_costs_of_nodes(to);
        for (Index i = 0; stand_in_ != no_index && i < to.tree.size(); ++i) {
            if (to.tree[i].function == stand_in_) {
                inclusive += of_nodes[i];
                to.functions[stand_in_].calls = to.tree[i].calls;
            }
        }
        if (stand_in_ != no_index) {
            to.functions[stand_in_].inclusive = inclusive;
        }
        for (Function& function : to.functions) {
            function.inclusive = function.inclusive.at_least(function.self).at_most(to.total);
        }
    }

    void drop_uncalled_natives() {
        std::vector<bool> is_uncalled(from_.natives.size(), true);
        for (const Node& node : to_.profile().tree) {
            if (node.is_native()) {
                is_uncalled[node.native] = false;
            }
        }
        drop_natives(to_.profile(), is_uncalled);
    }

    /// A timeline does not say who called a function.
    void copy_threads() {
        for (Thread& thread : to_.profile().threads) {
            std::erase_if(thread.frames,
                          [&](const Span& frame) { return chosen_[frame.function]; });
            for (auto* spans : {&thread.timeline, &thread.frames}) {
                for (Span& span : *spans) {
                    span.function = moved(span.function);
                }
            }
        }
    }

    const Profile& from_;
    const std::vector<bool>& chosen_;
    std::map<Edge, std::vector<Call>> calls_;

    CallFiles call_files_{from_};
    Builder to_;
    Index stand_in_ = no_index;
    std::vector<Index> moved_; ///< Each function's new number, if it stays.
    std::vector<Index> moved_sites_;
    std::vector<Cost> unfolded_;  ///< Each collapsed function's cost that has yet to be folded.
    std::map<Edge, Cost> folded_; ///< By the way into collapsed code.
    /// For a call that collapsed code made, the functions that it was made for. With no callee, the
    /// same for all that the caller did.
    std::map<Edge, std::vector<Call>> ways_to_;
};

} // namespace

Profile collapse(const Profile& profile, const std::vector<bool>& chosen) {
    if (profile.tree.empty() && profile.total != Cost{}) {
        throw std::runtime_error("collapsing needs a call tree, and this profile's format does not "
                                 "keep one: use --ignore");
    }
    return Collapser(profile, chosen).run();
}

} // namespace opscope::profile
