#include "reports/views/diff.hpp"

#include "reports/match.hpp"
#include "reports/ranking.hpp"
#include "reports/sources.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace opscope::reports {
namespace {

struct Change {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
    bool rough = false;
    std::size_t item = 0;

    [[nodiscard]] bool grew() const { return after > before; }
    [[nodiscard]] std::uint64_t size() const { return grew() ? after - before : before - after; }

    [[nodiscard]] std::string absolute(Metric metric) const {
        return fmt::format("{}{}", grew() ? '+' : '-', format_amount(size(), metric));
    }

    [[nodiscard]] std::string relative(int decimals = 1) const {
        if (before == 0 || after == 0) {
            return grew() ? "new" : "gone";
        }
        return fmt::format("{}{:.{}f}%", grew() ? '+' : '-', 100 * share(size(), before), decimals);
    }
};

std::array<std::pair<const Profile*, std::string_view>, 2> sides(const Profile& before,
                                                                 const Profile& after) {
    return {{{&before, "old"}, {&after, "new"}}};
}

std::string describe_total(const Profile& before, const Profile& after, Metric metric) {
    const Change total{before.total[metric], after.total[metric]};
    return fmt::format("{} {} → {}, {}", name_of(metric), format_amount(total.before, metric),
                       format_amount(total.after, metric),
                       total.size() == 0 ? "unchanged" : total.relative(2));
}

struct Differ {
    const Profile& before;
    const Profile& after;
    Metric metric;
    const ViewOptions& options;
    std::vector<FunctionMatch> functions = match_functions(before, after);

    [[nodiscard]] Change change(const Cost& was, const Cost& is, std::size_t item) const {
        const bool rough = is_rough(before, was, metric) && is_rough(after, is, metric);
        return {was[metric], is[metric], rough, item};
    }

    /// The greatest growth at the top, and the greatest saving at the bottom.
    [[nodiscard]] std::string
    table_of(std::vector<Change> changes, std::vector<Column> labels,
             const std::function<std::vector<Cell>(std::size_t)>& label) const {
        std::erase_if(changes, [](const Change& row) { return row.size() == 0; });
        if (changes.empty()) {
            return {};
        }
        std::ranges::stable_sort(changes, std::greater{}, &Change::size);
        const std::size_t rest = changes.size() - within_limit(changes.size(), options);
        changes.resize(changes.size() - rest);
        std::reverse(
            std::stable_partition(changes.begin(), changes.end(), std::mem_fn(&Change::grew)),
            changes.end());

        labels.insert(labels.begin(), {{"change"}, {"by"}, {"old"}, {"new"}});
        Table table(std::move(labels));
        for (const Change& row : changes) {
            const Style style = row.grew() ? Style::hot : Style::good;
            std::vector<Cell> cells = label(row.item);
            cells.insert(cells.begin(), {{row.absolute(metric), style, row.rough},
                                         {row.relative(), style},
                                         {format_amount(row.before, metric)},
                                         {format_amount(row.after, metric)}});
            table.add(std::move(cells));
        }
        return '\n' + table.render(options.terminal) + rest_note(rest, "", options) +
               table.footnote(options.terminal);
    }

    [[nodiscard]] std::string function_table() const {
        const auto self = [](const Profile& profile, Index function) {
            return function == no_index ? Cost{} : profile.functions[function].self;
        };
        std::vector<Change> changes;
        changes.reserve(functions.size());
        for (const FunctionMatch& match : functions) {
            changes.push_back(
                change(self(before, match.before), self(after, match.after), changes.size()));
        }
        return table_of(std::move(changes),
                        {{"function", Column::Kind::name}, {"defined at", Column::Kind::place}},
                        [&](std::size_t item) -> std::vector<Cell> {
                            const bool gone = functions[item].after == no_index;
                            const Profile& profile = gone ? before : after;
                            const Index index =
                                gone ? functions[item].before : functions[item].after;
                            return {function_cell(profile, index), place_cell(profile, index)};
                        });
    }

    [[nodiscard]] std::string line_table() const {
        if (!before.measured.sites_have(metric) || !after.measured.sites_have(metric)) {
            return {};
        }
        const std::vector<LineMatch> lines = match_lines(before, after, functions);
        std::vector<Change> changes;
        changes.reserve(lines.size());
        for (const LineMatch& match : lines) {
            changes.push_back(change(match.before.value_or(Line{}).self,
                                     match.after.value_or(Line{}).self, changes.size()));
        }
        Sources old_sources(before);
        Sources new_sources(after);
        return table_of(
            std::move(changes), {{"line", Column::Kind::place}, {"source", Column::Kind::text}},
            [&](std::size_t item) -> std::vector<Cell> {
                const bool gone = !lines[item].after;
                const Profile& profile = gone ? before : after;
                const Line line = lines[item].after.value_or(lines[item].before.value_or(Line{}));
                return {place_cell(profile, line.file, line.line),
                        source_cell(profile, gone ? old_sources : new_sources, line)};
            });
    }
};

/// Both estimate what the program takes unprofiled, though in different ways.
bool are_timed_and_mixed(const Profile& timed, const Profile& mixed) {
    return timed.mode == Mode::timed && timed.compensated && mixed.mode == Mode::mixed;
}

/// Why the two profiles' times are not of one kind; empty if they are.
std::string mismatch(const Profile& before, const Profile& after) {
    if (before.clock == after.clock &&
        (are_timed_and_mixed(before, after) || are_timed_and_mixed(after, before))) {
        return {};
    }
    if (before.mode != after.mode || before.clock != after.clock) {
        return fmt::format("times from {} mode on the {} clock do not compare with times from {} "
                           "mode on the {} clock",
                           name_of(before.mode), printable(before.clock), name_of(after.mode),
                           printable(after.clock));
    }
    if (before.compensated != after.compensated) {
        return fmt::format("only the {} profile has its overhead taken out: compare with --raw",
                           before.compensated ? "old" : "new");
    }
    return {};
}

/// In mode `sample` a hook runs too seldom to change the times.
bool is_timed_under_hook(const Profile& profile) {
    return std::ranges::any_of(profile.methods, [](const profile::RunMethod& runs) {
        return runs.is_hook() && measures_time(runs.mode) && runs.mode != Mode::sample;
    });
}

bool both_have(Metric metric, const Profile& before, const Profile& after) {
    return before.measured.has(metric) && after.measured.has(metric);
}

/// What to know of a comparison by `metric`; often nothing.
std::string advice(const Profile& before, const Profile& after, Metric metric) {
    const std::string caveat = time_caveat(before, after);
    if (caveat.empty() || !both_have(Metric::time, before, after)) {
        return {};
    }
    return row_of(metric).uses_clock
               ? fmt::format("Beware: {}.", caveat)
               : "This compares op counts, which are exact. The two runs were timed in different "
                 "ways: --metric time compares their times all the same.";
}

} // namespace

std::string time_caveat(const Profile& before, const Profile& after) {
    if (std::string reason = mismatch(before, after); !reason.empty()) {
        return reason;
    }
    constexpr std::string_view doubt = "so a change may be the profiler's and not the program's";
    if (before.mode != after.mode) {
        return fmt::format("the old times are from {} mode and the new from {} mode, {}",
                           name_of(before.mode), name_of(after.mode), doubt);
    }
    if (!before.methods.empty() && !after.methods.empty() &&
        is_timed_under_hook(before) != is_timed_under_hook(after)) {
        return fmt::format("only the {} times were taken under the hook, {}",
                           is_timed_under_hook(before) ? "old" : "new", doubt);
    }
    return {};
}

Metric common_metric(const Profile& before, const Profile& after) {
    const bool timed = metric_of(before) == Metric::time && metric_of(after) == Metric::time;
    // A mismatch is the user's to mend, so it stays in sight, and fails a gate.
    const bool differ = mismatch(before, after).empty() && !time_caveat(before, after).empty();
    return (timed && !differ) || !both_have(Metric::ops, before, after) ? Metric::time
                                                                        : Metric::ops;
}

std::string diff(const Profile& before, const Profile& after, Metric metric, std::size_t limit,
                 const Terminal& terminal) {
    std::string text;
    for (const auto& [profile, side] : sides(before, after)) {
        if (!profile->measured.has(metric)) {
            throw std::runtime_error(fmt::format(
                "the {} profile is of {} mode, which has no {}: record both with -m {}", side,
                name_of(profile->mode), row_of(metric).figures, name_of(row_of(metric).best_mode)));
        }
        text +=
            terminal.line(fmt::format("{}: {}", side, printable(profile->command)), Style::bold);
        text += terminal.paragraph(headline(*profile));
        for (const std::string& caveat : caveats(*profile)) {
            text += terminal.paragraph(caveat, Style::warm);
        }
    }
    if (const std::string words = advice(before, after, metric); !words.empty()) {
        text += terminal.paragraph(words, Style::warm);
    }
    const ViewOptions options{.terminal = terminal, .limit = limit};
    const Differ differ{before, after, metric, options};
    return text + differ.function_table() + differ.line_table() + '\n' +
           terminal.paragraph("Total " + describe_total(before, after, metric), Style::bold);
}

Verdict gate(const Profile& before, const Profile& after, Metric metric, double allowed_percent) {
    for (const auto& [profile, side] : sides(before, after)) {
        // A run that was cut short or recorded nothing would pass by being cheap.
        if (!profile->complete) {
            return {false, fmt::format("the {} profile is incomplete", side)};
        }
        if (row_of(metric).uses_clock && too_short_to_sample(*profile)) {
            return {false,
                    fmt::format("the {} run was too short to sample: use --metric ops", side)};
        }
        if (profile->total[metric] == 0) {
            return {false, fmt::format("the {} profile is empty", side)};
        }
    }
    if (std::string reason = mismatch(before, after);
        row_of(metric).uses_clock && !reason.empty()) {
        return {false, std::move(reason)};
    }
    const Change total{before.total[metric], after.total[metric]};
    // Both sides are rounded once, so growth of exactly the limit passes.
    const bool passed = !total.grew() || share(total.size() * 100, total.before) <= allowed_percent;
    return {passed, fmt::format("{}; the limit is +{}%", describe_total(before, after, metric),
                                allowed_percent)};
}

} // namespace opscope::reports
