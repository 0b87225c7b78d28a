// A row for each pair of opcodes that ran back to back: the candidates for superinstructions.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

#include <algorithm>

namespace opscope::reports {
namespace {

using profile::Precision;

Cell adjacent_cell(const profile::Pair& pair) {
    if (pair.precision == Precision::unknown) {
        return {"?"};
    }
    if (pair.adjacent == 0) {
        return {"never"};
    }
    return {(pair.precision == Precision::at_most ? "≤" : "") + percent(pair.adjacent, pair.count)};
}

std::string legend(const Profile& profile) {
    const auto has = [&](Precision precision) {
        return std::ranges::count(profile.pairs, precision, &profile::Pair::precision) > 0;
    };
    std::string text = "Only a pair that is adjacent in the code can be fused. A jump over nothing "
                       "but code that never ran may pass for adjacent.";
    if (has(Precision::at_most)) {
        text += " ≤ marks a bound from the counts of the two sites, as jumps were not counted.";
    }
    if (has(Precision::unknown)) {
        text += " ? means that the ops have no offsets, as in pprof text.";
    }
    return text;
}

} // namespace

std::string pair_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    require_op_counts(profile, "op pairs");
    const Scale scale{profile, Metric::ops};
    std::vector<std::uint64_t> executions(profile.ops.size());
    for (const Opcode& opcode : by_opcode(profile)) {
        executions[opcode.op] = opcode.self[Metric::ops];
    }
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.pairs.size(); ++i) {
        const profile::Pair& pair = profile.pairs[i];
        if (options.filter.keeps(profile, pair)) {
            Cost cost;
            cost[Metric::ops] = pair.count;
            entries.push_back({i, cost, {}, pair.count, profile.ops[pair.first]});
        }
    }
    const std::string under =
        entries.empty() ? "" : options.terminal.paragraph(legend(profile), Style::dim);
    return ranking(std::move(entries), scale, options,
                   {{"share"},
                    {"count"},
                    {"of first"},
                    {"adjacent"},
                    {"first", text},
                    {"second", text}},
                   [&](const Entry& entry) -> std::vector<Cell> {
                       const profile::Pair& pair = profile.pairs[entry.item];
                       return {scale.share_cell(entry.self),
                               count_cell(pair.count),
                               {percent(pair.count, executions[pair.first])},
                               adjacent_cell(pair),
                               {printable(profile.ops[pair.first])},
                               {printable(profile.ops[pair.second])}};
                   }) +
           under;
}

} // namespace opscope::reports
