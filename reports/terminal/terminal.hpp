// Where a report is shown: how wide it may be, and whether it may have colour.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace opscope::reports {

enum class Style : std::uint8_t { plain, bold, dim, hot, warm, good };

struct Terminal {
    std::size_t width = 0; ///< 0 for a file or a pipe, where nothing is clipped.
    bool colour = false;

    /// Heeds `COLUMNS`, `NO_COLOR` and `TERM=dumb`.
    static Terminal of(int descriptor);

    [[nodiscard]] std::string paint(std::string_view text, Style style) const;

    /// Printable text as whole lines, broken between words.
    [[nodiscard]] std::string paragraph(std::string_view text, Style style = Style::plain) const;

    /// Printable text as one whole line, clipped.
    [[nodiscard]] std::string line(std::string_view text, Style style = Style::plain) const;
};

} // namespace opscope::reports
