#include "cli/values.hpp"

#include "profile/read/parse.hpp"
#include "reports/filter.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace opscope::cli {
namespace {

[[noreturn]] void refuse(const std::string& word, std::string_view wanted) {
    throw std::invalid_argument(fmt::format("{}, not '{}'", wanted, word));
}

std::uint32_t to_whole_number(const std::string& word) {
    const auto number = profile::parsed<std::uint32_t>(word);
    if (!number) {
        refuse(word, "a whole number");
    }
    return *number;
}

double to_percentage(const std::string& word) {
    std::string_view digits = word;
    digits.remove_suffix(digits.ends_with('%') ? 1 : 0);
    const auto number = profile::parsed<double>(digits);
    if (!number || !std::isfinite(*number) || *number < 0) {
        refuse(word, "a percentage such as 2.5");
    }
    return *number;
}

double to_seconds(const std::string& word) {
    const auto number = profile::parsed<double>(word);
    if (!number || !std::isfinite(*number) || *number <= 0) {
        refuse(word, "a number of seconds such as 2.5");
    }
    return *number;
}

reports::Pattern to_pattern(const std::string& word) {
    try {
        return reports::compile_pattern(word);
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(fmt::format("a regular expression: {}", error.what()));
    }
}

} // namespace

Value no_value() {
    return {};
}

Value text(const char* name, std::span<const std::string_view> choices) {
    return {name, [](const std::string& word) { return word; }, {choices.begin(), choices.end()}};
}

Value whole_number(const char* name) {
    return {name, to_whole_number};
}

Value seconds() {
    return {"SECONDS", to_seconds};
}

Value percentage() {
    return {"PERCENT", to_percentage};
}

Value regular_expression() {
    return {"REGEX", to_pattern};
}

std::size_t position_among(std::span<const std::string_view> choices, const std::string& word) {
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end()) {
        refuse(word, "one of " + reports::joined(choices, ", "));
    }
    return static_cast<std::size_t>(found - choices.begin());
}

} // namespace opscope::cli
