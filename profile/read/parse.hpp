// The small pieces of text parsing that readers, reports and commands share.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace opscope::profile {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr std::string_view without_byte_order_mark(std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// The lines of a text, without their ends. Line N is element N - 1.
inline std::vector<std::string_view> split_lines(std::string_view source) {
    source = without_byte_order_mark(source);
    std::vector<std::string_view> lines;
    while (!source.empty()) {
        std::string_view line = source.substr(0, source.find('\n'));
        source.remove_prefix(std::min(source.size(), line.size() + 1));
        if (line.ends_with('\r')) {
            line.remove_suffix(1);
        }
        lines.push_back(line);
    }
    return lines;
}

/// Nothing unless all of `text` is the number.
template <class Number, class... Base>
std::optional<Number> parsed(std::string_view text, Base... base) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, number, base...);
    return result.ec == std::errc{} && result.ptr == end ? std::optional(number) : std::nullopt;
}

} // namespace opscope::profile
