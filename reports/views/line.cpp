// A row for each line of source.
#include "reports/ranking.hpp"

namespace opscope::reports {

std::string line_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    require_sites(profile, "lines");
    const Scale scale{profile, site_metric_of(profile)};
    const std::vector<Line> lines = by_line(profile, options.filter.functions(profile));
    std::vector<Entry> entries;
    for (Index i = 0; i < lines.size(); ++i) {
        entries.push_back({i, lines[i].self, {}, lines[i].hits, profile.files[lines[i].file].name});
    }
    Sources sources(profile);
    return ranking(
        std::move(entries), scale, options,
        scale.columns(
            {{"share"}, {scale.title("self")}, {"hits", figure, profile.measured.has(Metric::ops)}},
            {{"ops", options.sort == Sort::ops ? figure : extra,
              scale.has_ops_too() && !options.brief},
             {"line", place},
             {"source", text}},
            !options.brief),
        [&](const Entry& entry) {
            const Line& line = lines[entry.item];
            return scale.cells(
                {scale.share_cell(line.self), scale.amount_cell(line.self), count_cell(line.hits)},
                line.self,
                {count_cell(line.self[Metric::ops]), place_cell(profile, line.file, line.line),
                 source_cell(profile, sources, line)});
        });
}

} // namespace opscope::reports
