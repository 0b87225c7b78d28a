// The syntax of single records of pprof text. Each parser takes a record without its line end.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace opscope::profile::pprof {

inline constexpr auto npos = std::string_view::npos;

inline constexpr std::string_view op_start = "OP:{x{line:";
inline constexpr std::string_view switch_start = "CS:{x{ns:";
inline constexpr std::string_view annotation_start = "AN:{x{name:";
inline constexpr std::string_view name_start = "# opscope name: {x{ns:";
inline constexpr std::string_view field_end = "}x}";

struct Op {
    std::uint32_t line = 0;
    std::uint64_t time = 0;
    bool wrapped = false;  ///< The time was negative: Parrot prints only 32 bits of it.
    std::string_view name; ///< Still escaped. It follows 8 bytes at least that never vary.
};

struct Switch {
    std::string_view place; ///< The `ns` and `file` fields, for `split_place`.
    std::string_view place_and_sub;
    std::uint64_t sub = 0;
    std::uint64_t context = 0;
};

/// A comment in which our writer tells of the run.
struct Notice {
    std::size_t at = 0; ///< Where it begins in its line, after any output of the program.
    std::string text;
    bool incomplete = false;
};

/// Two fields' values, unescaped.
struct Fields {
    std::string first;
    std::string second;
};

// These two use `memcmp` so that a constant's comparison is inlined, as `starts_with`'s is not.
[[gnu::always_inline]] inline bool take(std::string_view& text, std::string_view prefix) {
    if (text.size() < prefix.size() ||
        std::memcmp(text.data(), prefix.data(), prefix.size()) != 0) {
        return false;
    }
    text.remove_prefix(prefix.size());
    return true;
}

[[gnu::always_inline]] inline bool take_last(std::string_view& text, std::string_view suffix) {
    if (text.size() < suffix.size() ||
        std::memcmp(text.end() - suffix.size(), suffix.data(), suffix.size()) != 0) {
        return false;
    }
    text.remove_suffix(suffix.size());
    return true;
}

/// `text` must end in something other than a digit, which spares the loop a test.
inline bool take_number(std::string_view& text, std::uint64_t& number) {
    constexpr std::size_t most_digits = 18;
    const char* next = text.data();
    std::uint64_t value = 0;
    for (unsigned digit = 0; (digit = static_cast<unsigned char>(*next - '0')) < 10; ++next) {
        value = value * 10 + digit;
    }
    const auto digits = static_cast<std::size_t>(next - text.data());
    text.remove_prefix(digits);
    number = value;
    return digits > 0 && digits <= most_digits;
}

/// Inline, as nearly every line of a profile is one.
inline bool parse_op(std::string_view text, Op& op) {
    constexpr std::uint64_t wrap = std::uint64_t{1} << 32;
    std::uint64_t line = 0;
    if (!take(text, op_start) || !text.ends_with(field_end)) {
        return false;
    }
    const bool line_unknown = take(text, "-"); // Parrot's -1.
    if (!take_number(text, line) || line >= wrap || !take(text, "}x}{x{time:") || text.empty()) {
        return false;
    }
    op.wrapped = take(text, "-");
    if (!take_number(text, op.time) || !take(text, "}x}{x{op:") || !take_last(text, field_end)) {
        return false;
    }
    op.line = line_unknown ? 0 : static_cast<std::uint32_t>(line);
    op.time = op.wrapped ? (wrap - op.time) % wrap : op.time;
    op.name = text;
    return true;
}

std::optional<Switch> parse_switch(std::string_view text);

/// A namespace and a file.
std::optional<Fields> split_place(std::string_view place);

/// A name and a value.
std::optional<Fields> parse_annotation(std::string_view text);

/// An `ns`, and the name of its function.
std::optional<Fields> parse_name(std::string_view text);

std::optional<Notice> find_notice(std::string_view line);

/// Where the last record in a line begins, if one begins after the line's first byte; else 0.
std::size_t glued_record(std::string_view line);

/// Undoes the `\xNN` that our writer puts for bytes that would break a record.
std::string unescape(std::string_view text);

} // namespace opscope::profile::pprof
