#include "reports/table.hpp"

#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <algorithm>

namespace opscope::reports {
namespace {

using Kind = Column::Kind;

constexpr std::size_t gap = 2;
/// Where nothing is clipped, one very long name should not push every other row out with it.
constexpr std::size_t widest_padding = 72;
constexpr std::size_t narrowest = 6;

bool is_figure(Kind kind) {
    return kind == Kind::figure || kind == Kind::extra;
}

/// What a column keeps until the extras are gone.
std::size_t modest_width(Kind kind, std::size_t natural) {
    return is_figure(kind) ? natural
                           : std::min<std::size_t>(natural, kind == Kind::place ? 16 : 26);
}

std::size_t total_of(const std::vector<std::size_t>& widths) {
    std::size_t total = 0;
    for (const std::size_t width : widths) {
        total += width == 0 ? 0 : width + (total == 0 ? 0 : gap);
    }
    return total;
}

std::vector<std::size_t> fit(const std::vector<Column>& columns,
                             const std::vector<std::size_t>& natural, std::size_t available) {
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        widths.push_back(modest_width(columns[i].kind, natural[i]));
    }
    for (std::size_t i = columns.size(); i-- > 0 && total_of(widths) > available;) {
        widths[i] = columns[i].kind == Kind::extra ? 0 : widths[i];
    }
    // A column at a time, so that the text columns share what is spare or lacking.
    for (bool changed = true; changed;) {
        changed = false;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (is_figure(columns[i].kind)) {
                continue;
            }
            if (total_of(widths) > available && widths[i] > narrowest) {
                --widths[i];
                changed = true;
            } else if (total_of(widths) < available && widths[i] < natural[i]) {
                ++widths[i];
                changed = true;
            }
        }
    }
    return widths;
}

} // namespace

void Table::add(std::vector<Cell> row) {
    row.resize(columns_.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i].rough && columns_[i].shown) {
            row[i].text.insert(0, 1, '~');
            rough_ = true;
        }
    }
    rows_.push_back(std::move(row));
}

std::vector<std::size_t> Table::widths(std::size_t available) const {
    std::vector<std::size_t> natural(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (!columns_[i].shown) {
            continue;
        }
        for (const auto& row : rows_) {
            natural[i] = std::max(natural[i], width_of(row[i].text));
        }
        if (natural[i] != 0) {
            natural[i] = std::max(natural[i], width_of(columns_[i].title));
        }
        natural[i] = std::min(natural[i], available == 0 ? widest_padding : available);
    }
    return available == 0 ? natural : fit(columns_, natural, available);
}

std::string Table::render_row(const std::vector<Cell>& row, const std::vector<std::size_t>& widths,
                              const Terminal& terminal) const {
    std::string line;
    std::size_t owed = 0; // Spaces are written only when text follows them.
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (widths[i] == 0) {
            continue;
        }
        const Kind kind = columns_[i].kind;
        const auto clip = kind == Kind::text ? clip_end : clip_start;
        const std::string text = terminal.width == 0 ? row[i].text : clip(row[i].text, widths[i]);
        const std::size_t padding = widths[i] - std::min(widths[i], width_of(text));
        owed += is_figure(kind) ? padding : 0;
        if (!text.empty()) {
            line.append(owed, ' ').append(terminal.paint(text, row[i].style));
            owed = 0;
        }
        owed += (is_figure(kind) ? 0 : padding) + gap;
    }
    return line + '\n';
}

std::string Table::render(const Terminal& terminal) const {
    if (rows_.empty()) {
        return "Nothing to show.\n";
    }
    const std::vector<std::size_t> fitted = widths(terminal.width);
    std::vector<Cell> titles;
    for (const Column& column : columns_) {
        titles.push_back({column.title, Style::bold});
    }
    std::string text = render_row(titles, fitted, terminal);
    for (const auto& row : rows_) {
        text += render_row(row, fitted, terminal);
    }
    return text;
}

std::string Table::footnote(const Terminal& terminal) const {
    return rough_ ? terminal.paragraph("~ rests on fewer than " +
                                           counted(enough_samples_for_a_figure, "sample") + ".",
                                       Style::dim)
                  : "";
}

} // namespace opscope::reports
