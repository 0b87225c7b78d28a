// The small pieces of text parsing that readers, reports and commands share.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace opscope::profile {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr std::string_view without_byte_order_mark(std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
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
