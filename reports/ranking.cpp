#include "reports/ranking.hpp"

#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace opscope::reports {
namespace {

std::uint64_t weight_of(const Entry& entry, Sort sort, Metric metric) {
    switch (sort) {
    case Sort::self:
        return entry.self[metric];
    case Sort::inclusive: // A row that calls nothing has only its self cost.
        return std::max(entry.inclusive[metric], entry.self[metric]);
    case Sort::count:
        return entry.count;
    case Sort::ops:
        return entry.self[Metric::ops];
    case Sort::name:
        break;
    }
    return 0;
}

void sort_entries(std::vector<Entry>& entries, Sort sort, Metric metric) {
    // Equal weights are common where few samples were taken, and then exact counts decide.
    const auto weights = [&](const Entry& entry) {
        return sort == Sort::name ? std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>()
                                  : std::tuple(weight_of(entry, sort, metric),
                                               entry.self[Metric::ops], entry.count);
    };
    std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
        return weights(a) != weights(b) ? weights(a) > weights(b)
                                        : std::tie(a.name, a.item) < std::tie(b.name, b.item);
    });
}

} // namespace

std::string ranking(std::vector<Entry> entries, const Scale& scale, const ViewOptions& options,
                    std::vector<Column> columns, const MakeRow& make_row) {
    if (options.sort == Sort::ops ||
        (options.sort == Sort::count && !scale.profile.measured.calls)) {
        require_op_counts(scale.profile, "such order");
    }
    if (options.brief && row_of(scale.metric).is_part_of_time) {
        std::erase_if(entries, [&](const Entry& entry) { return entry.self[scale.metric] == 0; });
    }
    sort_entries(entries, options.sort, scale.metric);
    const std::size_t shown = within_limit(entries.size(), options);
    Table table(std::move(columns));
    Cost rest;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (i < shown) {
            table.add(make_row(entries[i]));
        } else {
            rest += entries[i].self;
        }
    }
    std::string text = table.render(options.terminal);
    if (!options.brief) {
        const std::string detail =
            rest[scale.metric] == 0 ? "" : fmt::format(" ({})", scale.share_cell(rest).text);
        text += rest_note(entries.size() - shown, detail, options);
    }
    return options.footnote ? text + table.footnote(options.terminal) : text;
}

std::size_t within_limit(std::size_t rows, const ViewOptions& options) {
    return options.limit == 0 ? rows : std::min(rows, options.limit);
}

std::string rest_note(std::size_t rows, std::string_view detail, const ViewOptions& options) {
    if (rows == 0) {
        return {};
    }
    return options.terminal.paragraph(
        fmt::format("… and {} more{}: --limit 0 shows all.", grouped(rows), detail), Style::dim);
}

void require_sites(const Profile& profile, std::string_view what) {
    if (!has_sites(profile)) {
        throw std::runtime_error(
            fmt::format("this profile knows only functions, not {}: record with -m count, sample, "
                        "mixed or timed",
                        what));
    }
}

void require_op_counts(const Profile& profile, std::string_view what) {
    if (!profile.measured.has(Metric::ops)) {
        throw std::runtime_error(fmt::format(
            "this profile has no op counts, and so no {}: record with -m count, mixed or timed",
            what));
    }
}

} // namespace opscope::reports
