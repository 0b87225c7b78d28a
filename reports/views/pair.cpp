// A row for each pair of opcodes that ran back to back: the candidates for superinstructions.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

namespace opscope::reports {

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
        // Pairs are not kept by function, so here the patterns pick opcodes.
        const auto matches = [&](const Pattern& pattern) {
            return pattern(printable(profile.ops[pair.first])) ||
                   pattern(printable(profile.ops[pair.second]));
        };
        if ((!options.focus || matches(options.focus)) &&
            !(options.ignore && matches(options.ignore))) {
            Cost cost;
            cost[Metric::ops] = pair.count;
            entries.push_back({i, cost, {}, pair.count, profile.ops[pair.first]});
        }
    }
    return ranking(std::move(entries), scale, options,
                   {{"share"}, {"count"}, {"of first"}, {"first", text}, {"second", text}},
                   [&](const Entry& entry) -> std::vector<Cell> {
                       const profile::Pair& pair = profile.pairs[entry.item];
                       return {scale.share_cell(entry.self),
                               count_cell(pair.count),
                               {percent(pair.count, executions[pair.first])},
                               {printable(profile.ops[pair.first])},
                               {printable(profile.ops[pair.second])}};
                   });
}

} // namespace opscope::reports
