#include "reports/terminal/cells.hpp"

#include "reports/scope.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::reports {
namespace {

Cell cell_in(Metric metric, const Profile& profile, const Cost& cost) {
    if (cost[metric] == 0) {
        return {"-", Style::dim};
    }
    return {format_amount(cost[metric], metric), Style::plain, is_rough(profile, cost, metric)};
}

} // namespace

Scale::Scale(const Profile& shown, Metric chosen)
    : profile(shown), metric(chosen), others(metrics_beside(shown, chosen)) {
    std::erase(others, Metric::ops);
}

std::string Scale::title(std::string_view title) const {
    return metric == Metric::time ? std::string(title)
                                  : fmt::format("{} {}", title, name_of(metric));
}

double Scale::share_of(const Cost& cost) const {
    return share(cost[metric], profile.total[metric]);
}

Style Scale::heat(const Cost& cost) const {
    const double part = share_of(cost);
    return part >= 0.10 ? Style::hot : part >= 0.02 ? Style::warm : Style::plain;
}

Cell Scale::amount_cell(const Cost& cost) const {
    return cell_in(metric, profile, cost);
}

Cell Scale::share_cell(const Cost& cost) const {
    if (cost[metric] == 0) {
        return {"-", Style::dim};
    }
    return {percent(cost[metric], profile.total[metric]), heat(cost)};
}

std::string Scale::phrase(const Cost& cost) const {
    if (is_unsampled(profile, cost, metric)) {
        return "unsampled";
    }
    const std::uint64_t amount = cost[metric];
    return fmt::format("{}{} ({})", is_rough(profile, cost, metric) ? "~" : "",
                       is_duration(metric) ? duration(amount)
                                           : counted(amount, row_of(metric).noun),
                       percent(amount, profile.total[metric]));
}

std::vector<Column> Scale::columns(std::vector<Column> left, std::initializer_list<Column> right,
                                   bool show_others) const {
    for (const Metric other : others) {
        const bool is_gc = other == Metric::gc;
        left.push_back({is_gc ? "in gc" : std::string(name_of(other)), Column::Kind::extra,
                        show_others || (is_gc && metric != Metric::wait)});
    }
    left.insert(left.end(), right);
    return left;
}

std::vector<Cell> Scale::cells(std::vector<Cell> left, const Cost& cost,
                               std::initializer_list<Cell> right) const {
    left.reserve(left.size() + others.size() + right.size());
    for (const Metric other : others) {
        left.push_back(other == Metric::gc && cost[other] != 0
                           ? Cell{percent(cost[other], cost[Metric::cpu])}
                       : is_duration(other) ? cell_in(other, profile, cost)
                                            : count_cell(cost[other]));
    }
    left.insert(left.end(), right);
    return left;
}

std::string describe(const Scale& scale, const profile::Function& function) {
    return fmt::format("{}self {}, inclusive {}",
                       scale.profile.measured.calls ? counted(function.calls, "call") + ", " : "",
                       scale.phrase(function.self), scale.phrase(function.inclusive));
}

std::string format_amount(std::uint64_t amount, Metric metric) {
    return is_duration(metric) ? duration(amount) : grouped(amount);
}

Cell count_cell(std::uint64_t count) {
    return {grouped(count)};
}

Cell function_cell(const Profile& profile, Index function) {
    if (function == no_index) {
        return {"[truncated]"};
    }
    const profile::Function& shown = profile.functions[function];
    const std::string file = telling_file(profile, shown);
    return {file.empty() ? marked_name(shown) : marked_name(shown) + " of " + printable(file)};
}

Cell place_cell(const Profile& profile, Index file, std::uint32_t line) {
    std::string place = printable(profile.files[file].name);
    if (line != 0) {
        place.append(":").append(std::to_string(line));
    }
    return {place, Style::dim};
}

Cell place_cell(const Profile& profile, const LineCall& call) {
    return call.caller == no_index ? Cell{} : place_cell(profile, call.file, call.line);
}

Cell place_cell(const Profile& profile, Index function) {
    if (function == no_index || profile.functions[function].is_native) {
        return {};
    }
    return place_cell(profile, profile.functions[function].file, profile.functions[function].line);
}

Cell source_cell(const Profile& profile, Sources& sources, const Line& line) {
    constexpr std::size_t longest = 120;
    const std::string_view source = trimmed(sources.line(line.file, line.line));
    if (source.empty()) {
        return {fmt::format("in {}", function_cell(profile, line.function).text), Style::dim};
    }
    return {clip_end(printable_source(source), longest)};
}

Cell op_cell(const Profile& profile, const profile::Site& site) {
    std::string text = printable(profile.ops[site.op]);
    for (const auto& [key, value] : profile.annotations[site.annotations]) {
        if (key != "file" && key != "line") {
            text.append(" ").append(printable(key)).append("=").append(printable(value));
        }
    }
    return {text};
}

std::vector<Column> with_site_columns(const Profile& profile, std::vector<Column> columns) {
    using enum Column::Kind;
    columns.insert(columns.end(), {{"offset", figure, has_offsets(profile)},
                                   {"op", text},
                                   {"function", name},
                                   {"line", place}});
    return columns;
}

std::vector<Cell> with_site_cells(const Profile& profile, const profile::Site& site,
                                  std::vector<Cell> cells) {
    cells.insert(cells.end(), {{std::to_string(site.offset)},
                               op_cell(profile, site),
                               function_cell(profile, site.function),
                               place_cell(profile, site.file, site.line)});
    return cells;
}

} // namespace opscope::reports
