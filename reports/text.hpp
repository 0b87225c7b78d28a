// Turns raw bytes and raw figures into text that is safe to show and easy to read.
#pragma once

#include "profile/read/parse.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opscope::reports {

/// Valid UTF-8 on one line, harmless to a terminal. Invalid bytes and control characters become
/// `\xNN`, and so does a backslash that would read as one, so distinct inputs stay distinct.
std::string printable(std::string_view bytes);

/// As `printable`, but keeps control characters: for formats that quote those themselves.
std::string valid_utf8(std::string_view bytes);

/// A line of source as an editor shows it: tabs expanded and backslashes left alone.
std::string printable_source(std::string_view line);

/// `printable`, and quoted if a shell would otherwise not take it as one word.
std::string shell_word(std::string_view bytes);

using profile::split_lines;

std::string_view trimmed(std::string_view text);

/// Not `fmt::join`: with fmt 9, g++ 12 at -O3 warns falsely about it.
template <class Parts>
std::string joined(const Parts& parts, std::string_view separator) {
    std::string text;
    std::string_view before;
    for (const auto& part : parts) {
        text.append(before).append(part);
        before = separator;
    }
    return text;
}

/// How many terminal columns printable text takes.
std::size_t width_of(std::string_view text);

/// Printable text cut to `width` columns, with an ellipsis for what is gone.
std::string clip_end(std::string_view text, std::size_t width);
std::string clip_start(std::string_view text, std::size_t width);

/// Three significant digits: `812 ns`, `1.25 ms`, `31.0 s`. A half rounds up, as on the HTML page.
std::string duration(std::uint64_t ns);

/// `1,234,567`.
std::string grouped(std::uint64_t count);

/// `1 call`, `1,200 calls`.
std::string counted(std::uint64_t count, std::string_view noun);

/// From 0 to 1; 0 if there is no whole.
double share(std::uint64_t part, std::uint64_t whole);

/// `12.5%`. A half rounds up, as on the HTML page.
std::string percent(std::uint64_t part, std::uint64_t whole);

} // namespace opscope::reports
