// A row for each instruction.
#include "reports/ranking.hpp"

namespace opscope::reports {

std::string site_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    require_sites(profile, "sites");
    const Scale scale{profile, site_metric_of(profile)};
    const std::vector<bool> kept = options.filter.functions(profile);
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.sites.size(); ++i) {
        const profile::Site& site = profile.sites[i];
        if (kept[site.function] && site.self != Cost{}) {
            entries.push_back(
                {i, site.self, {}, site.self[Metric::ops], profile.functions[site.function].name});
        }
    }
    return ranking(
        std::move(entries), scale, options,
        with_site_columns(profile,
                          scale.columns({{"share"},
                                         {scale.title("self"), figure, !scale.is_ops()},
                                         {"count", figure, profile.measured.has(Metric::ops)}},
                                        {})),
        [&](const Entry& entry) {
            const profile::Site& site = profile.sites[entry.item];
            return with_site_cells(
                profile, site,
                scale.cells({scale.share_cell(site.self), scale.amount_cell(site.self),
                             count_cell(site.self[Metric::ops])},
                            site.self, {}));
        });
}

} // namespace opscope::reports
