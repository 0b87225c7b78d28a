#include "reports/compare/changes.hpp"

#include "profile/transform/collapse.hpp"
#include "reports/compare/match.hpp"
#include "reports/trust.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace opscope::reports {
namespace {

/// Each sample is a draw that falls in `cost` or elsewhere. A cost with no sample might have had
/// one, so it counts as one.
double variance_of_sampling(const Profile& profile, const Cost& cost, Metric metric) {
    const auto all = static_cast<double>(profile.total[Metric::samples]);
    if (!is_duration(metric) || !profile.measured.has(Metric::samples) || all == 0) {
        return 0;
    }
    const double samples = std::max(1.0, samples_behind(cost, metric));
    const double each = samples_behind(cost, metric) == 0
                            ? static_cast<double>(profile.total[Metric::time]) / all
                            : static_cast<double>(cost[metric]) / samples;
    return each * each * std::max(1.0, samples * (1 - samples / all));
}

Change change_of(const Question& question, const Cost& was, const Cost& is) {
    const auto& [before, after, metric, inclusive, filter] = question;
    Change change{was[metric], is[metric],
                  is_rough(before, was, metric) && is_rough(after, is, metric)};
    const double deviation = std::sqrt(variance_of_sampling(before, was, metric) +
                                       variance_of_sampling(after, is, metric));
    constexpr double deviations = 2; // Chance stays within this 19 times in 20.
    change.is_noise = static_cast<double>(change.size()) < deviations * deviation;
    const auto may_have_run = [](const Profile& profile, const Cost& cost) {
        return cost != Cost{} || !profile.measured.has(Metric::ops);
    };
    change.is_unsampled_before = is_unsampled(before, was, metric) && may_have_run(before, was);
    change.is_unsampled_after = is_unsampled(after, is, metric) && may_have_run(after, is);
    return change;
}

/// Collapsed code that no other function called is what the user asked to leave out.
Kept kept_in(const Profile& profile, const Filter& filter) {
    Kept kept = filter.functions(profile);
    for (std::size_t i = 0; i < kept.size(); ++i) {
        kept[i] = kept[i] && !stands_for_collapsed(profile.functions[i]);
    }
    return kept;
}

std::vector<Change> function_changes(const Question& question) {
    const Kept old_kept = kept_in(question.before, question.filter);
    const Kept new_kept = kept_in(question.after, question.filter);
    const auto cost = [&](const Profile& profile, const Kept& kept, Index index) {
        if (index == no_index || !kept[index]) {
            return Cost{};
        }
        const profile::Function& function = profile.functions[index];
        return question.inclusive ? function.inclusive : function.self;
    };
    std::vector<Change> rows;
    for (const auto [was, is] : match_functions(question.before, question.after)) {
        Change& row = rows.emplace_back(change_of(question, cost(question.before, old_kept, was),
                                                  cost(question.after, new_kept, is)));
        // A native that ran has no ops to show for it.
        row.is_unsampled_before |=
            was != no_index &&
            is_unsampled(question.before, cost(question.before, old_kept, was), question.metric);
        row.is_unsampled_after |=
            is != no_index &&
            is_unsampled(question.after, cost(question.after, new_kept, is), question.metric);
        row.is_gone = is == no_index;
        row.item = row.is_gone ? was : is;
    }
    return rows;
}

std::vector<Change> line_changes(const Question& question) {
    const Kept old_kept = kept_in(question.before, question.filter);
    const Kept new_kept = kept_in(question.after, question.filter);
    const auto cost = [](const Kept& kept, const std::optional<Line>& line) {
        return line && kept[line->function] ? line->self : Cost{};
    };
    std::vector<Change> rows;
    for (const auto& [was, is] : match_lines(question.before, question.after,
                                             match_functions(question.before, question.after))) {
        Change& row =
            rows.emplace_back(change_of(question, cost(old_kept, was), cost(new_kept, is)));
        row.is_gone = !is;
        row.line = is.value_or(was.value_or(Line{}));
    }
    return rows;
}

/// The ops or the pairs of one profile, by their names.
using OpNames = std::pair<std::string_view, std::string_view>;
using Tallies = std::map<OpNames, std::pair<Index, Cost>>;

Tallies tallies_of(const Profile& profile, const Filter& filter, Subject subject) {
    Tallies tallies;
    if (subject == Subject::op) {
        for (const Opcode& opcode : by_opcode(profile, kept_in(profile, filter))) {
            tallies[{profile.ops[opcode.op], {}}] = {opcode.op, opcode.self};
        }
        return tallies;
    }
    for (Index i = 0; i < profile.pairs.size(); ++i) {
        if (const profile::Pair& pair = profile.pairs[i]; filter.keeps(profile, pair)) {
            tallies[{profile.ops[pair.first], profile.ops[pair.second]}] = {i, {pair.count, 0}};
        }
    }
    return tallies;
}

std::vector<Change> named_changes(const Question& question, Subject subject) {
    Tallies old = tallies_of(question.before, question.filter, subject);
    std::vector<Change> rows;
    for (const auto& [names, is] : tallies_of(question.after, question.filter, subject)) {
        const auto was = old.extract(names);
        rows.emplace_back(change_of(question, was ? was.mapped().second : Cost{}, is.second)).item =
            is.first;
    }
    for (const auto& [names, was] : old) {
        Change& row = rows.emplace_back(change_of(question, was.second, {}));
        row.is_gone = true;
        row.item = was.first;
    }
    return rows;
}

/// A native counts with its caller, unless a pattern names it.
Cost kept_cost_of_natives(const Profile& profile, const Filter& filter, const Kept& kept) {
    const std::vector<bool> ignored = functions_matching(profile, filter.ignore, false);
    Cost sum;
    for (const profile::Node& node : profile.tree) {
        if (node.function == no_index || !profile.functions[node.function].is_native) {
            continue;
        }
        const Index caller =
            node.parent == no_index ? no_index : profile.tree[node.parent].function;
        const bool has_kept_caller = caller == no_index ? !filter.focus : kept[caller];
        if (has_kept_caller ? !ignored[node.function] : filter.focus && kept[node.function]) {
            sum += node.self;
        }
    }
    return sum;
}

Cost kept_cost(const Profile& profile, const Question& question, Subject subject) {
    Cost sum;
    if (subject == Subject::pair) {
        for (const auto& [names, pair] : tallies_of(profile, question.filter, subject)) {
            sum += pair.second;
        }
    } else if (!is_narrowed(question)) {
        sum = profile.total;
    } else if (question.inclusive) {
        require_tree(profile);
        const std::vector<bool> kept = question.filter.nodes(profile);
        for (std::size_t i = 0; i < kept.size(); ++i) {
            const Index function = profile.tree[i].function;
            if (kept[i] &&
                (function == no_index || !stands_for_collapsed(profile.functions[function]))) {
                sum += profile.tree[i].self;
            }
        }
    } else {
        const Kept kept = kept_in(profile, question.filter);
        for (std::size_t i = 0; i < kept.size(); ++i) {
            sum += kept[i] && !profile.functions[i].is_native ? profile.functions[i].self : Cost{};
        }
        sum += kept_cost_of_natives(profile, question.filter, kept);
    }
    return sum;
}

} // namespace

void require_metric(const Question& question) {
    const MetricRow& metric = row_of(question.metric);
    for (const Profile* profile : {&question.before, &question.after}) {
        if (!profile->measured.has(metric.id)) {
            throw std::runtime_error(fmt::format(
                "the {} profile {}: record both {}", profile == &question.before ? "old" : "new",
                lack_of(*profile, metric.id), how_to_record(metric.id)));
        }
    }
}

std::vector<Change> changes(const Question& question, Subject subject) {
    require_metric(question);
    if (subject != Subject::function && !question.sites_have_metric()) {
        throw std::runtime_error("a profile of mode calls knows only functions: compare --by "
                                 "function, or record both in another mode");
    }
    std::vector<Change> rows = subject == Subject::function ? function_changes(question)
                               : subject == Subject::line   ? line_changes(question)
                                                            : named_changes(question, subject);
    std::erase_if(rows, [](const Change& row) { return row.size() == 0; });
    std::ranges::stable_sort(rows, std::greater{}, &Change::size);
    return rows;
}

bool is_narrowed(const Question& question) {
    return question.filter.is_set() || question.before.is_collapsed;
}

Change total_change(const Question& question, Subject subject) {
    return change_of(question, kept_cost(question.before, question, subject),
                     kept_cost(question.after, question, subject));
}

} // namespace opscope::reports
