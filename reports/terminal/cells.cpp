#include "reports/terminal/cells.hpp"

#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::reports {

std::string Scale::title(std::string_view title) const {
    return std::string(title).append(is_time() ? "" : " ops");
}

double Scale::share_of(const Cost& cost) const {
    return share(amount(cost, metric), amount(profile.total, metric));
}

Style Scale::heat(const Cost& cost) const {
    const double part = share_of(cost);
    return part >= 0.10 ? Style::hot : part >= 0.02 ? Style::warm : Style::plain;
}

Cell Scale::amount_cell(const Cost& cost) const {
    if (amount(cost, metric) == 0) {
        return {"-", Style::dim};
    }
    return {format_amount(amount(cost, metric), metric), Style::plain,
            is_time() && is_rough(profile, cost)};
}

Cell Scale::share_cell(const Cost& cost) const {
    if (amount(cost, metric) == 0) {
        return {"-", Style::dim};
    }
    return {percent(amount(cost, metric), amount(profile.total, metric)), heat(cost)};
}

std::string Scale::phrase(const Cost& cost) const {
    if (has_samples() && cost.ns == 0) {
        return "unsampled";
    }
    return fmt::format("{}{} ({})", is_time() && is_rough(profile, cost) ? "~" : "",
                       is_time() ? duration(cost.ns) : counted(cost.ops, "op"),
                       percent(amount(cost, metric), amount(profile.total, metric)));
}

std::string describe(const Scale& scale, const profile::Function& function) {
    return fmt::format("{}self {}, inclusive {}",
                       scale.profile.measured.calls ? counted(function.calls, "call") + ", " : "",
                       scale.phrase(function.self), scale.phrase(function.inclusive));
}

std::string format_amount(std::uint64_t amount, Metric metric) {
    return metric == Metric::time ? duration(amount) : grouped(amount);
}

Cell count_cell(std::uint64_t count) {
    return {grouped(count)};
}

Cell function_cell(const Profile& profile, Index function) {
    return {function == no_index ? "[truncated]" : printable(profile.functions[function].name)};
}

Cell place_cell(const Profile& profile, Index file, std::uint32_t line) {
    std::string place = printable(profile.files[file].name);
    if (line != 0) {
        place.append(":").append(std::to_string(line));
    }
    return {place, Style::dim};
}

Cell place_cell(const Profile& profile, Index function) {
    if (function == no_index) {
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
