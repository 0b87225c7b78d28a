// A row for each instruction that left its fast path, and for each hot one that specialised badly.
#include "reports/ranking.hpp"
#include "reports/specialisation.hpp"
#include "reports/text.hpp"

namespace opscope::reports {
namespace {

using enum Column::Kind;

/// An entry for each kept site whose `count_of` is not 0.
std::vector<Entry> sites_with(const Profile& profile, const ViewOptions& options,
                              const std::function<std::uint64_t(const profile::Site&)>& count_of) {
    const std::vector<bool> kept = options.filter.functions(profile);
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.sites.size(); ++i) {
        const profile::Site& site = profile.sites[i];
        if (const std::uint64_t count = count_of(site); kept[site.function] && count != 0) {
            entries.push_back({i, {}, {}, count, profile.functions[site.function].name});
        }
    }
    return entries;
}

std::string escape_table(const Profile& profile, const ViewOptions& options) {
    std::vector<Entry> entries = sites_with(profile, options, &profile::Site::escapes);
    if (entries.empty()) {
        return profile.calls_inferred ? "pprof text does not say which ops escaped.\n"
                                      : "No escapes were recorded.\n";
    }
    return ranking(std::move(entries), {profile, Metric::ops}, options,
                   with_site_columns(profile, {{"escapes"}, {"share"}, {"executions", extra}}),
                   [&](const Entry& entry) {
                       const profile::Site& site = profile.sites[entry.item];
                       return with_site_cells(profile, site,
                                              {count_cell(site.escapes),
                                               {percent(site.escapes, site.self[Metric::ops])},
                                               count_cell(site.self[Metric::ops])});
                   });
}

std::string specialisation_table(const Profile& profile, const ViewOptions& options) {
    std::vector<Entry> entries = sites_with(profile, options, [&](const profile::Site& site) {
        return specialisation_problem(profile, site).empty() ? 0 : site.self[Metric::ops];
    });
    if (entries.empty()) {
        return "No hot op failed to specialise.\n";
    }
    const auto make_row = [&](const Entry& entry) {
        const profile::Site& site = profile.sites[entry.item];
        return with_site_cells(profile, site,
                               {count_cell(entry.count),
                                {percent(plain_executions(site), entry.count)},
                                count_cell(site.retries),
                                {std::string(specialisation_problem(profile, site))}});
    };
    const std::vector<Column> columns{
        {"executions"}, {"plain", extra}, {"retries", extra}, {"problem"}};
    return options.terminal.paragraph("Hot ops that failed to specialise", Style::bold) +
           ranking(std::move(entries), {profile, Metric::ops}, options,
                   with_site_columns(profile, columns), make_row) +
           options.terminal.paragraph(specialisation_legend, Style::dim);
}

} // namespace

std::string escape_view(const Profile& profile, const ViewOptions& options) {
    require_op_counts(profile, "escapes");
    ViewOptions by_count = options;
    by_count.sort = options.sort == Sort::name ? Sort::name : Sort::count;
    const std::string escapes = escape_table(profile, by_count);
    return profile.has_forms ? escapes + '\n' + specialisation_table(profile, by_count) : escapes;
}

} // namespace opscope::reports
