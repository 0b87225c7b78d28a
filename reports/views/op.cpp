// A row for each opcode.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

namespace opscope::reports {

std::string op_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    require_sites(profile, "ops");
    const Scale scale{profile, site_metric_of(profile)};
    std::vector<Entry> entries;
    for (const Opcode& opcode : by_opcode(profile, kept_functions(profile, options))) {
        entries.push_back({opcode.op, opcode.self, {}, opcode.self.ops, profile.ops[opcode.op]});
    }
    return ranking(std::move(entries), scale, options,
                   {{"share"},
                    {"self", figure, scale.is_time()},
                    {"count", figure, profile.measured.ops},
                    {"each", extra, scale.has_ops_too()},
                    {"samples", extra, scale.has_samples()},
                    {"op", text}},
                   [&](const Entry& entry) -> std::vector<Cell> {
                       Cost each = entry.self;
                       each.ns = each.ops == 0 ? 0 : (each.ns + each.ops / 2) / each.ops;
                       return {scale.share_cell(entry.self),   scale.amount_cell(entry.self),
                               count_cell(entry.count),        scale.amount_cell(each),
                               count_cell(entry.self.samples), {printable(entry.name)}};
                   });
}

} // namespace opscope::reports
