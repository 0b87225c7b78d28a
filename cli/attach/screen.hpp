// Takes over the terminal for a full-screen display, and restores it afterwards.
#pragma once

#include <cstddef>
#include <string_view>

struct screen; // NOLINT(readability-identifier-naming): it is ncurses's.

namespace opscope::cli {

class Screen {
public:
    static constexpr int no_key = -1;

    /// Throws `std::runtime_error` if the terminal's type is unknown.
    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    [[nodiscard]] std::size_t width() const;
    [[nodiscard]] std::size_t height() const;

    /// Shows printable text, as far as it fits, and `keys` on the last row.
    void show(std::string_view text, std::string_view keys);

    /// The next key, or `no_key` if none is waiting. A change of size counts as a key.
    int take_key();

private:
    screen* terminal_;
};

} // namespace opscope::cli
