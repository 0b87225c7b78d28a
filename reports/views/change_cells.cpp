#include "reports/views/change_cells.hpp"

#include "reports/compare/gate.hpp"
#include "reports/text.hpp"

#include <fmt/core.h>

namespace opscope::reports {

std::vector<Cell> ChangeCells::figures(const Change& row) const {
    const Style style = row.is_noise ? Style::dim : row.grew() ? Style::hot : Style::good;
    const auto amount = [&](std::uint64_t figure, bool is_unsampled) {
        return is_unsampled ? Cell{"unsampled", Style::dim}
                            : Cell{format_amount(figure, question_.metric)};
    };
    const std::string size = format_amount(row.size(), question_.metric);
    return {{row.size() == 0 ? "0" : fmt::format("{}{}", row.grew() ? '+' : '-', size), style,
             row.is_rough},
            {row.size() == 0 ? "" : relative_change(row), style},
            {row.is_noise ? "noise" : "", style},
            amount(row.before, row.is_unsampled_before),
            amount(row.after, row.is_unsampled_after)};
}

std::vector<Cell> ChangeCells::labels(Subject subject, const Change& row) {
    const Profile& profile = row.is_gone ? question_.before : question_.after;
    Sources& sources = row.is_gone ? old_sources_ : new_sources_;
    switch (subject) {
    case Subject::function:
        return {function_cell(profile, row.item), place_cell(profile, row.item)};
    case Subject::line:
        return {place_cell(profile, row.line.file, row.line.line),
                source_cell(profile, sources, row.line)};
    case Subject::op:
        return {{printable(profile.ops[row.item])}};
    case Subject::pair:
        break;
    }
    const profile::Pair& pair = profile.pairs[row.item];
    return {{printable(profile.ops[pair.first])}, {printable(profile.ops[pair.second])}};
}

} // namespace opscope::reports
