#include "reports/terminal/terminal.hpp"

#include "reports/text.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>

namespace opscope::reports {
namespace {

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

} // namespace

Terminal Terminal::of(int descriptor) {
    Terminal terminal;
    if (isatty(descriptor) == 0) {
        return terminal;
    }
    winsize size{};
    const bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0;
    terminal.width = known ? size.ws_col : 80;
    const std::string_view columns = variable("COLUMNS");
    std::from_chars(columns.data(), columns.data() + columns.size(), terminal.width);
    terminal.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    return terminal;
}

std::string Terminal::paint(std::string_view text, Style style) const {
    constexpr std::array<std::string_view, 6> codes{"",         "\x1b[1m",  "\x1b[2m",
                                                    "\x1b[31m", "\x1b[33m", "\x1b[32m"};
    if (!colour || style == Style::plain || text.empty()) {
        return std::string(text);
    }
    return std::string(codes.at(static_cast<std::size_t>(style))).append(text).append("\x1b[0m");
}

std::string Terminal::paragraph(std::string_view text, Style style) const {
    std::string lines;
    while (width != 0 && width_of(text) > width) {
        std::size_t gap = text.rfind(' ', width);
        gap = gap == std::string_view::npos ? text.find(' ') : gap;
        if (gap == std::string_view::npos) {
            break;
        }
        lines += paint(text.substr(0, gap), style) + '\n';
        text.remove_prefix(gap + 1);
    }
    return lines + paint(text, style) + '\n';
}

std::string Terminal::line(std::string_view text, Style style) const {
    return paint(width == 0 ? std::string(text) : clip_end(text, width), style) + '\n';
}

} // namespace opscope::reports
