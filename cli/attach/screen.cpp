#include "cli/attach/screen.hpp"

#include "reports/text.hpp"

#include <clocale>
#include <stdexcept>

#define NCURSES_NOMACROS
#include <curses.h>

namespace opscope::cli {
namespace {

SCREEN* open_terminal() {
    std::setlocale(LC_CTYPE, "");
    SCREEN* terminal = newterm(nullptr, stdout, stdin);
    if (!terminal) {
        throw std::runtime_error(
            "TERM names no terminal that is known here: set it, or pipe the output through cat");
    }
    return terminal;
}

void show_row(std::size_t row, std::string_view text, attr_t style) {
    wattrset(stdscr, static_cast<int>(style));
    mvwaddstr(stdscr, static_cast<int>(row), 0, reports::clip_end(text, getmaxx(stdscr)).c_str());
}

} // namespace

Screen::Screen() : terminal_(open_terminal()) {
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
}

Screen::~Screen() {
    endwin();
    delscreen(terminal_);
}

std::size_t Screen::width() const {
    return getmaxx(stdscr);
}

std::size_t Screen::height() const {
    return getmaxy(stdscr);
}

void Screen::show(std::string_view text, std::string_view keys) {
    werase(stdscr);
    const std::vector<std::string_view> lines = reports::split_lines(text);
    for (std::size_t row = 0; row < lines.size() && row + 1 < height(); ++row) {
        show_row(row, lines[row], row == 0 ? A_BOLD : A_NORMAL);
    }
    show_row(height() - 1, keys, A_REVERSE);
    wrefresh(stdscr);
}

int Screen::take_key() {
    const int key = wgetch(stdscr);
    return key == ERR ? no_key : key;
}

} // namespace opscope::cli
