#include "reports/views/summary.hpp"

#include "reports/lines.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"
#include "reports/views/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace opscope::reports {
namespace {

constexpr std::size_t rows = 5;

std::string shell_word(std::string_view path) {
    const bool plain = std::ranges::all_of(path, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
    });
    std::string word = path.starts_with('-') ? "./" : "";
    for (const char c : printable(path)) {
        word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
    return plain ? word : fmt::format("'{}'", word);
}

/// With no operand, a command finds the newest run in this folder, children and all.
std::string operands(std::span<const std::string> paths) {
    if (paths.size() > 2 && paths[0].find('/') == std::string::npos) {
        return {};
    }
    std::string words;
    for (const std::string& path : paths) {
        words.append(" ").append(shell_word(path));
    }
    return words;
}

} // namespace

std::string summary(const profile::Profile& profile, std::span<const std::string> paths,
                    const Terminal& terminal) {
    // On a terminal this follows the program's own output, which may not have ended its line.
    std::string text = terminal.width == 0 ? "" : "\n";
    text += terminal.paragraph("opscope: " + headline(profile), Style::bold);
    for (const std::string& caveat : caveats(profile)) {
        text += terminal.paragraph(caveat, Style::warm);
    }
    if (profile.total != profile::Cost{}) {
        ViewOptions options{.terminal = terminal, .limit = rows, .brief = true, .footnote = false};
        text.append("\n").append(function_view(profile, options));
        if (has_sites(profile)) {
            options.footnote = true;
            text.append("\n").append(line_view(profile, options));
        }
    }
    return fmt::format("{0}\nNext: opscope report{1}\n      opscope annotate{1}\n", text,
                       operands(paths));
}

} // namespace opscope::reports
