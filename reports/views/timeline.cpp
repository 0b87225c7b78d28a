// Which function ran when: for each thread, a strip for each function and a list of runs.
#include "reports/ranking.hpp"
#include "reports/text.hpp"
#include "reports/timelines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>

namespace opscope::reports {
namespace {

using profile::Span;
using Spans = std::vector<Span>;

constexpr std::size_t most_strips = 8;

std::uint64_t end_of(const Span& span) {
    return span.start_ns + span.duration_ns;
}

Cell name_of_run(const Profile& profile, Index function) {
    return function == no_index ? Cell{"[outside guest code]", Style::dim}
                                : function_cell(profile, function);
}

/// A character for each slice of the time up to `end`: the taller, the busier.
std::string strip(const Spans& runs, Index function, std::uint64_t end, std::size_t slices) {
    constexpr std::array<std::string_view, 9> bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const auto position = [&](std::uint64_t ns) {
        return share(ns, end) * static_cast<double>(slices);
    };
    std::string text;
    for (std::size_t slice = 0; slice < slices; ++slice) {
        const auto left = static_cast<double>(slice);
        double busy = 0;
        for (const Span& run : runs) {
            if (run.function == function) {
                busy += std::max(0.0, std::min(left + 1, position(end_of(run))) -
                                          std::max(left, position(run.start_ns)));
            }
        }
        // The small term keeps rounding error from drawing a bar in an idle slice.
        text += bars.at(static_cast<std::size_t>(std::clamp(std::ceil(busy * 8 - 1e-6), 0.0, 8.0)));
    }
    return text;
}

Cell time_cell(const Timeline& timeline, std::uint64_t ns) {
    return {duration(ns), Style::plain, ns < timeline.rough_below_ns};
}

/// The strips of all threads go from 0 to `end`.
std::string strips(const Profile& profile, const Timeline& timeline, const Spans& runs,
                   std::uint64_t total, std::uint64_t end, const Terminal& terminal) {
    using enum Column::Kind;
    std::map<Index, std::uint64_t> sums;
    for (const Span& run : runs) {
        sums[run.function] += run.duration_ns;
    }
    std::vector<std::pair<Index, std::uint64_t>> busiest(sums.begin(), sums.end());
    std::ranges::stable_sort(busiest, std::greater{}, [](const auto& sum) { return sum.second; });
    busiest.resize(std::min(busiest.size(), most_strips));

    const std::size_t slices =
        terminal.width == 0 ? 60 : std::max<std::size_t>(terminal.width * 9 / 20, 20);
    const std::string from = duration(0);
    const std::string to = duration(end);
    const std::size_t between = slices - std::min(slices - 1, width_of(from) + width_of(to));
    Table table({{"share"}, {"time"}, {from + std::string(between, ' ') + to}, {"function", name}});
    for (const auto& [function, ns] : busiest) {
        table.add({{percent(ns, total)},
                   time_cell(timeline, ns),
                   {strip(runs, function, end, slices), Style::warm},
                   name_of_run(profile, function)});
    }
    return table.render(terminal);
}

/// The longest runs that the limit allows, in the order in which they ran.
std::string list(const Profile& profile, const Timeline& timeline, Spans runs,
                 const ViewOptions& options) {
    using enum Column::Kind;
    const std::size_t shown = within_limit(runs.size(), options);
    const std::string rest = rest_note(runs.size() - shown, ", all shorter", options);
    std::ranges::stable_sort(runs, std::greater{}, &Span::duration_ns);
    runs.resize(shown);
    std::ranges::stable_sort(runs, {}, &Span::start_ns);
    Table table({{"start"}, {"for"}, {"function", name}, {"defined at", place}});
    for (const Span& run : runs) {
        table.add({{fmt::format("{:.3f} s", static_cast<double>(run.start_ns) / 1e9)},
                   time_cell(timeline, run.duration_ns),
                   name_of_run(profile, run.function),
                   place_cell(profile, run.function)});
    }
    return table.render(options.terminal) + rest + table.footnote(options.terminal);
}

std::string timeline_of(const Profile& profile, const Timeline& timeline, std::uint64_t end,
                        const std::vector<bool>& kept, const ViewOptions& options) {
    std::uint64_t total = 0;
    Spans runs;
    for (const Span& run : timeline.spans) {
        total += run.duration_ns;
        if (run.function == no_index ? !options.filter.focus : kept[run.function]) {
            runs.push_back(run);
        }
    }
    std::string text =
        profile.threads.size() > 1 ? options.terminal.line(timeline.title, Style::bold) : "";
    if (!runs.empty()) {
        text += strips(profile, timeline, runs, total, end, options.terminal) + '\n';
    }
    return text + list(profile, timeline, runs, options) +
           fmt::format("Total: {} elapsed.\n", duration(total));
}

} // namespace

std::string timeline_view(const Profile& profile, const ViewOptions& options) {
    const std::vector<Timeline> timelines = timelines_of(profile);
    if (timelines.empty() && !too_short_to_sample(profile)) {
        throw std::runtime_error("this profile has no timeline: record with -m sample or -m mixed");
    }
    std::uint64_t end = 0;
    for (const Timeline& timeline : timelines) {
        end = std::max(end, end_of(std::ranges::max(timeline.spans, {}, end_of)));
    }
    const std::vector<bool> kept = options.filter.functions(profile);
    std::vector<std::string> texts;
    texts.reserve(timelines.size());
    for (const Timeline& timeline : timelines) {
        texts.push_back(timeline_of(profile, timeline, end, kept, options));
    }
    std::string text = texts.empty() ? "Nothing to show.\n" : joined(texts, "\n");
    for (const std::string& caveat : timeline_caveats(profile)) {
        text += options.terminal.paragraph(caveat, Style::warm);
    }
    return text;
}

} // namespace opscope::reports
