#include "profile/read/pprof/records.hpp"

#include <algorithm>
#include <array>

namespace opscope::profile::pprof {
namespace {

constexpr std::uint8_t not_hex = 16;

constexpr auto hex_values = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(not_hex);
    for (std::uint8_t value = 0; value < not_hex; ++value) {
        values[static_cast<unsigned char>("0123456789abcdef"[value])] = value;
        values[static_cast<unsigned char>("0123456789ABCDEF"[value])] = value;
    }
    return values;
}();

std::uint8_t hex_value(char digit) {
    return hex_values[static_cast<unsigned char>(digit)];
}

/// Works from the end, where no name can get in the way.
[[gnu::always_inline]] inline bool take_last_address(std::string_view& text,
                                                     std::string_view before, std::uint64_t& out) {
    std::uint64_t address = 0;
    unsigned shift = 0;
    for (; shift < 64 && !text.empty() && hex_value(text.back()) != not_hex; shift += 4) {
        address |= std::uint64_t{hex_value(text.back())} << shift;
        text.remove_suffix(1);
    }
    out = address;
    return shift > 0 && take_last(text, before);
}

/// Parrot does not escape, so a value may hold `}x}`. But one that holds a record's start is what
/// is left of a broken record, with another glued on.
std::optional<Fields> split(std::string_view text, std::string_view between) {
    const std::size_t at = text.rfind(between);
    if (at == npos || std::ranges::any_of(std::array{op_start, switch_start, annotation_start},
                                          [&](auto start) { return text.find(start) != npos; })) {
        return std::nullopt;
    }
    return Fields{unescape(text.substr(0, at)), unescape(text.substr(at + between.size()))};
}

} // namespace

std::optional<Switch> parse_switch(std::string_view text) {
    Switch record;
    if (!take(text, switch_start) || !take_last(text, field_end) ||
        !take_last_address(text, "}x}{x{ctx:0x", record.context)) {
        return std::nullopt;
    }
    record.place_and_sub = text;
    if (!take_last_address(text, "}x}{x{sub:0x", record.sub)) {
        return std::nullopt;
    }
    record.place = text;
    return record;
}

std::optional<Fields> split_place(std::string_view place) {
    return split(place, "}x}{x{file:");
}

std::optional<Fields> parse_annotation(std::string_view text) {
    if (!take(text, annotation_start) || !take_last(text, field_end)) {
        return std::nullopt;
    }
    return split(text, "}x}{x{value:");
}

std::optional<Fields> parse_name(std::string_view text) {
    if (!take(text, name_start) || !take_last(text, field_end)) {
        return std::nullopt;
    }
    return split(text, "}x}{x{name:");
}

std::optional<Notice> find_notice(std::string_view line) {
    constexpr std::string_view start = "# opscope ";
    const std::size_t at = line.find(start);
    if (at == npos) {
        return std::nullopt;
    }
    line.remove_prefix(at + start.size());
    const bool incomplete = take(line, "incomplete: ");
    if (!incomplete && !take(line, "warning: ")) {
        return std::nullopt;
    }
    return Notice{at, unescape(line), incomplete};
}

std::size_t glued_record(std::string_view line) {
    std::size_t last = 0;
    for (const std::string_view start : {op_start, switch_start, annotation_start, name_start,
                                         std::string_view("END_OF_RUNLOOP:1")}) {
        for (auto at = line.find(start, last + 1); at != npos; at = line.find(start, at + 1)) {
            last = at;
        }
    }
    return last;
}

std::string unescape(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        if (text.size() >= 4 && text.starts_with("\\x") && hex_value(text[2]) != not_hex &&
            hex_value(text[3]) != not_hex) {
            out += static_cast<char>(hex_value(text[2]) << 4 | hex_value(text[3]));
            text.remove_prefix(4);
        } else {
            out += text.front();
            text.remove_prefix(1);
        }
    }
    return out;
}

} // namespace opscope::profile::pprof
