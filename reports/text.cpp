#include "reports/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

namespace opscope::reports {
namespace {

constexpr std::string_view ellipsis = "…";

using CodePoint = utf8proc_int32_t;
constexpr CodePoint invalid = -1;

struct Character {
    CodePoint code;
    std::size_t size;
};

/// The first character of `text`, or one invalid byte.
Character decode(std::string_view text) {
    CodePoint code = invalid;
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const auto size = utf8proc_iterate(bytes, std::ssize(text), &code);
    return size > 0 ? Character{code, static_cast<std::size_t>(size)} : Character{invalid, 1};
}

/// Control characters, and the characters that break a line or reorder the text around them.
bool is_control(CodePoint code) {
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/// Not `wcwidth`, which needs a UTF-8 locale: a report should not depend on the locale.
std::size_t columns_of(CodePoint code) {
    // utf8proc gives no width to spacing marks, such as Indic vowel signs, but terminals do.
    const int width = utf8proc_charwidth(code);
    return width == 0 && utf8proc_category(code) == UTF8PROC_CATEGORY_MC ? 1 : width;
}

bool looks_escaped(std::string_view text) {
    const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
    return text.size() >= 4 && text.starts_with("\\x") && is_hex(text[2]) && is_hex(text[3]);
}

/// Escapes invalid bytes, and each character that `unsafe` picks given the text from there on.
template <class Unsafe>
std::string escape(std::string_view bytes, Unsafe unsafe) {
    std::string text;
    text.reserve(bytes.size());
    while (!bytes.empty()) {
        const auto [code, size] = decode(bytes);
        if (code == invalid || unsafe(code, bytes)) {
            for (const unsigned char byte : bytes.substr(0, size)) {
                text += fmt::format("\\x{:02x}", byte);
            }
        } else {
            text += bytes.substr(0, size);
        }
        bytes.remove_prefix(size);
    }
    return text;
}

} // namespace

std::string printable(std::string_view bytes) {
    return escape(bytes, [](CodePoint code, std::string_view rest) {
        return is_control(code) || looks_escaped(rest);
    });
}

std::string valid_utf8(std::string_view bytes) {
    return escape(bytes, [](CodePoint, std::string_view rest) { return looks_escaped(rest); });
}

std::string shell_word(std::string_view bytes) {
    const bool is_plain = std::ranges::all_of(bytes, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
    });
    std::string word;
    for (const char c : printable(bytes)) {
        word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
    return is_plain && !word.empty() ? word : "'" + word + "'";
}

std::string printable_source(std::string_view line) {
    constexpr std::size_t tab_stop = 8;
    std::string text;
    for (;;) {
        const std::size_t tab = line.find('\t');
        const std::string piece = escape(
            line.substr(0, tab), [](CodePoint code, std::string_view) { return is_control(code); });
        text += piece;
        if (tab == std::string_view::npos) {
            return text;
        }
        text.append(tab_stop - width_of(piece) % tab_stop, ' ');
        line.remove_prefix(tab + 1);
    }
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::size_t width_of(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        const auto [code, size] = decode(text);
        width += columns_of(code);
        text.remove_prefix(size);
    }
    return width;
}

std::string clip_end(std::string_view text, std::size_t width) {
    if (width_of(text) <= width) {
        return std::string(text);
    }
    std::size_t end = 0;
    for (std::size_t used = 0;;) {
        const auto [code, size] = decode(text.substr(end));
        used += columns_of(code);
        if (used >= width) {
            return fmt::format("{}{}", text.substr(0, end), ellipsis);
        }
        end += size;
    }
}

std::string clip_start(std::string_view text, std::size_t width) {
    std::size_t left = width_of(text);
    if (left <= width) {
        return std::string(text);
    }
    while (left >= width && !text.empty()) {
        const auto [code, size] = decode(text);
        left -= columns_of(code);
        text.remove_prefix(size);
    }
    return fmt::format("{}{}", ellipsis, text);
}

std::string duration(std::uint64_t ns) {
    if (ns < 1000) {
        return fmt::format("{} ns", ns);
    }
    constexpr std::array<std::string_view, 3> units{"µs", "ms", "s"};
    const auto exact = static_cast<double>(ns);
    double unit_ns = 1000;
    std::size_t unit = 0;
    for (; exact >= 999.5 * unit_ns && unit + 1 < units.size(); ++unit) {
        unit_ns *= 1000;
    }
    const double value = exact / unit_ns;
    const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    const double last_digit_ns = unit_ns / std::pow(10, decimals);
    const double rounded = std::round(exact / last_digit_ns) * last_digit_ns;
    return fmt::format("{:.{}f} {}", rounded / unit_ns, decimals, units.at(unit));
}

std::string grouped(std::uint64_t count) {
    std::string text = std::to_string(count);
    for (std::size_t end = text.size(); end > 3; end -= 3) {
        text.insert(end - 3, 1, ',');
    }
    return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
    const std::string_view plural = noun.ends_with('s') ? "es" : "s";
    return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : plural);
}

double share(std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(std::uint64_t part, std::uint64_t whole) {
    return fmt::format("{:.1f}%", std::round(1000 * share(part, whole)) / 10);
}

} // namespace opscope::reports
