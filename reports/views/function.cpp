// A row for each function.
#include "reports/ranking.hpp"

namespace opscope::reports {

std::string function_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    const Scale scale{profile, metric_of(profile)};
    const std::vector<bool> kept = options.filter.functions(profile);
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.functions.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        if (kept[i] && ran(function)) {
            entries.push_back(
                {i, function.self, function.inclusive, function.calls, function.name});
        }
    }
    const bool has_self = !profile.inclusive_only;
    ViewOptions ranked = options;
    ranked.sort = options.sort == Sort::self && !has_self ? Sort::inclusive : options.sort;
    return ranking(
        std::move(entries), scale, ranked,
        scale.columns({{"share", figure, has_self},
                       {scale.title("self"), figure, has_self},
                       {"inclusive"},
                       {"share", extra, !options.brief},
                       {"calls", figure, profile.measured.calls}},
                      {{"ops", options.sort == Sort::ops ? figure : extra, scale.has_ops_too()},
                       {"function", name},
                       {"defined at", place}},
                      !options.brief),
        [&](const Entry& entry) {
            return scale.cells({scale.share_cell(entry.self),
                                scale.amount_cell(entry.self),
                                scale.amount_cell(entry.inclusive),
                                {scale.share_cell(entry.inclusive).text},
                                count_cell(entry.count)},
                               entry.self,
                               {count_cell(entry.self[Metric::ops]),
                                function_cell(profile, entry.item),
                                place_cell(profile, entry.item)});
        });
}

} // namespace opscope::reports
