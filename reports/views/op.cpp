// A row for each opcode.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

namespace opscope::reports {

std::string op_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    require_sites(profile, "ops");
    const Scale scale{profile, site_metric_of(profile)};
    std::vector<Entry> entries;
    for (const Opcode& opcode : by_opcode(profile, options.filter.functions(profile))) {
        entries.push_back(
            {opcode.op, opcode.self, {}, opcode.self[Metric::ops], profile.ops[opcode.op]});
    }
    return ranking(
        std::move(entries), scale, options,
        scale.columns({{"share"},
                       {scale.title("self"), figure, !scale.is_ops()},
                       {"count", figure, profile.measured.has(Metric::ops)},
                       {"each", extra, scale.has_ops_too()}},
                      {{"op", text}}),
        [&](const Entry& entry) {
            Cost each = entry.self;
            each[scale.metric] =
                entry.count == 0 ? 0 : (each[scale.metric] + entry.count / 2) / entry.count;
            return scale.cells({scale.share_cell(entry.self), scale.amount_cell(entry.self),
                                count_cell(entry.count), scale.amount_cell(each)},
                               entry.self, {{printable(entry.name)}});
        });
}

} // namespace opscope::reports
