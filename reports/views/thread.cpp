// A row for each thread of each process.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

namespace opscope::reports {

std::string thread_view(const Profile& profile, const ViewOptions& options) {
    using enum Column::Kind;
    const Scale scale{profile, metric_of(profile)};
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.threads.size(); ++i) {
        const profile::Thread& thread = profile.threads[i];
        entries.push_back({i, thread.self, {}, thread.self[Metric::ops], thread.name});
    }
    return ranking(
        std::move(entries), scale, options,
        scale.columns({{"share"}, {std::string(name_of(scale.metric)), figure, !scale.is_ops()}},
                      {{"ops", figure, profile.measured.has(Metric::ops)},
                       {"pid"},
                       {"thread"},
                       {"name", text}}),
        [&](const Entry& entry) {
            const profile::Thread& thread = profile.threads[entry.item];
            return scale.cells({scale.share_cell(thread.self), scale.amount_cell(thread.self)},
                               thread.self,
                               {count_cell(thread.self[Metric::ops]),
                                {thread.pid == 0 ? "" : std::to_string(thread.pid)},
                                {std::to_string(thread.number)},
                                {printable(thread.name)}});
        });
}

} // namespace opscope::reports
