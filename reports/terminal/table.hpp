// Lays out rows of text in columns that fit the terminal.
#pragma once

#include "reports/terminal/terminal.hpp"

#include <map>
#include <vector>

namespace opscope::reports {

struct Column {
    enum class Kind : std::uint8_t {
        figure, ///< Flush right, and never clipped.
        extra,  ///< A figure that a narrow terminal does without, the leftmost last.
        name,   ///< Loses its start, since a path or a qualified name tells most at its end.
        place,  ///< A path: loses its folders before another column loses anything.
        text,   ///< Loses its end.
    };
    std::string title;
    Kind kind = Kind::figure;
    bool shown = true; ///< A hidden column still takes a cell in each row.
};

struct Cell {
    std::string text{}; ///< Printable.
    Style style = Style::plain;
    bool rough = false; ///< Rests on too few samples: gets a mark, and the table a footnote.
    std::string lead{}; ///< Goes before the text, and stays when the text loses its start.
};

class Table {
public:
    explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

    void add(std::vector<Cell> row);

    /// A row that runs across all the columns.
    void add_heading(Cell heading);

    /// The titles and the rows.
    [[nodiscard]] std::string render(const Terminal& terminal) const;

    /// Explains the mark on rough figures; empty if none is shown.
    [[nodiscard]] std::string footnote(const Terminal& terminal) const;

private:
    /// 0 for a column that is left out.
    [[nodiscard]] std::vector<std::size_t> widths(std::size_t available) const;
    [[nodiscard]] std::string render_row(const std::vector<Cell>& row,
                                         const std::vector<std::size_t>& widths,
                                         const Terminal& terminal) const;

    std::vector<Column> columns_;
    std::vector<std::vector<Cell>> rows_;
    std::multimap<std::size_t, Cell> headings_; ///< By the row that follows them.
    bool rough_ = false;
};

} // namespace opscope::reports
