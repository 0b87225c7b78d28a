#include "reports/terminal/table.hpp"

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

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

/// What a cell keeps until the extras are gone.
std::size_t modest_width(Kind kind, const Cell& cell) {
    if (kind == Kind::place) {
        return std::min<std::size_t>(width_of(base_name(cell.text)), 20);
    }
    const std::size_t width = width_of(cell.text);
    return width_of(cell.lead) + (is_figure(kind) ? width : std::min<std::size_t>(width, 26));
}

std::string clip_path(std::string_view path, std::size_t width) {
    if (width_of(path) <= width) {
        return std::string(path);
    }
    const std::string tail = clip_start(path, width);
    const std::size_t slash = tail.find('/');
    return slash == tail.rfind('/') ? clip_start(base_name(path), width)
                                    : std::string("…").append(tail, slash);
}

std::string clip(Kind kind, const Cell& cell, std::size_t width) {
    if (kind == Kind::place) {
        return clip_path(cell.text, width);
    }
    const std::size_t lead = width_of(cell.lead);
    return kind == Kind::name && lead < width ? cell.lead + clip_start(cell.text, width - lead)
                                              : clip_end(cell.lead + cell.text, width);
}

std::size_t total_of(const std::vector<std::size_t>& widths) {
    std::size_t total = 0;
    for (const std::size_t width : widths) {
        total += width == 0 ? 0 : width + (total == 0 ? 0 : gap);
    }
    return total;
}

/// Takes from the widest column that is above its `least`, until the table fits.
void narrow(std::vector<std::size_t>& widths, const std::vector<std::size_t>& least,
            std::size_t available) {
    while (total_of(widths) > available) {
        std::size_t* widest = nullptr;
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (widths[i] > least[i] && (widest == nullptr || widths[i] > *widest)) {
                widest = &widths[i];
            }
        }
        if (widest == nullptr) {
            return;
        }
        --*widest;
    }
}

/// Shares out the spare room a column at a time.
void widen(std::vector<std::size_t>& widths, const std::vector<std::size_t>& most,
           std::size_t available) {
    for (bool changed = true; changed;) {
        changed = false;
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (total_of(widths) < available && widths[i] != 0 && widths[i] < most[i]) {
                ++widths[i];
                changed = true;
            }
        }
    }
}

std::vector<std::size_t> fit(const std::vector<Column>& columns, std::vector<std::size_t> widths,
                             const std::vector<std::size_t>& natural, std::size_t available) {
    std::vector<std::size_t> least = widths;
    std::vector<std::size_t> whole_names = natural;
    for (std::size_t i = columns.size(); i-- > 0;) {
        const Kind kind = columns[i].kind;
        least[i] = is_figure(kind) ? widths[i] : std::min(widths[i], narrowest);
        whole_names[i] = kind == Kind::place ? widths[i] : natural[i];
        widths[i] = kind == Kind::extra && total_of(widths) > available ? 0 : widths[i];
    }
    narrow(widths, least, available);
    widen(widths, whole_names, available);
    widen(widths, natural, available);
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

void Table::add_heading(Cell heading) {
    headings_.emplace(rows_.size(), std::move(heading));
}

std::vector<std::size_t> Table::widths(std::size_t available) const {
    std::vector<std::size_t> natural(columns_.size());
    std::vector<std::size_t> modest(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (!columns_[i].shown) {
            continue;
        }
        for (const auto& row : rows_) {
            natural[i] = std::max(natural[i], width_of(row[i].lead) + width_of(row[i].text));
            modest[i] = std::max(modest[i], modest_width(columns_[i].kind, row[i]));
        }
        if (natural[i] != 0) {
            modest[i] = std::max(modest[i], width_of(columns_[i].title));
            natural[i] =
                std::max(modest[i], std::min(natural[i], std::max(available, widest_padding)));
        }
    }
    return available == 0 ? natural : fit(columns_, modest, natural, available);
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
        const std::string text =
            terminal.width == 0 ? row[i].lead + row[i].text : clip(kind, row[i], widths[i]);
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
    if (rows_.empty() && headings_.empty()) {
        return "Nothing to show.\n";
    }
    const std::vector<std::size_t> fitted = widths(terminal.width);
    std::vector<Cell> titles;
    for (const Column& column : columns_) {
        titles.push_back({column.title, Style::bold});
    }
    std::string text = render_row(titles, fitted, terminal);
    auto heading = headings_.begin();
    for (std::size_t i = 0; i <= rows_.size(); ++i) {
        for (; heading != headings_.end() && heading->first == i; ++heading) {
            text += terminal.paragraph(heading->second.text, heading->second.style);
        }
        text += i < rows_.size() ? render_row(rows_[i], fitted, terminal) : "";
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
