// A row for each instruction that left its fast path.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

namespace opscope::reports {

std::string escape_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    require_op_counts(profile, "escapes");
    const std::vector<bool> kept = kept_functions(profile, options);
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.sites.size(); ++i) {
        const profile::Site& site = profile.sites[i];
        if (kept[site.function] && site.escapes != 0) {
            entries.push_back({i, {}, {}, site.escapes, profile.functions[site.function].name});
        }
    }
    if (entries.empty()) {
        return "No escapes were recorded.\n";
    }
    ViewOptions by_count = options;
    by_count.sort = options.sort == Sort::name ? Sort::name : Sort::count;
    return ranking(std::move(entries), {profile, Metric::ops}, by_count,
                   with_site_columns(profile, {{"escapes"}, {"share"}, {"executions", extra}}),
                   [&](const Entry& entry) {
                       const profile::Site& site = profile.sites[entry.item];
                       return with_site_cells(profile, site,
                                              {count_cell(site.escapes),
                                               {percent(site.escapes, site.self[Metric::ops])},
                                               count_cell(site.self[Metric::ops])});
                   });
}

} // namespace opscope::reports
