// The kinds of value that an option can take: how each is checked, and which type it becomes.
#pragma once

#include <boost/any.hpp>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opscope::cli {

struct Value {
    const char* name = nullptr; ///< What help calls it, such as `FILE`. Null for a switch.
    /// Returns the typed value, or throws `std::invalid_argument` with what the option takes.
    std::function<boost::any(const std::string&)> validate{};
    /// Help lists these, and the man pages and bash completion read them from there.
    std::vector<std::string_view> choices{};
};

/// For a switch.
Value no_value();

/// Any `std::string`. Its `choices` are only listed: whoever uses the value checks it.
Value text(const char* name, std::span<const std::string_view> choices = {});

/// A `std::uint32_t`.
Value whole_number(const char* name);

/// A `double` that is not negative. A `%` may follow it.
Value percentage();

/// A `double` above 0.
Value seconds();

/// A `reports::Pattern`.
Value regular_expression();

/// The position of `word` among `choices`. Throws as `Value::validate` does.
std::size_t position_among(std::span<const std::string_view> choices, const std::string& word);

/// A row of `table`, which the user picks by the row's member `name`.
template <class Table>
Value one_of(const char* name, const Table& table) {
    std::vector<std::string_view> choices;
    choices.reserve(table.size());
    for (const auto& row : table) {
        choices.push_back(row.name);
    }
    const auto validate = [=](const std::string& word) {
        return boost::any(table.at(position_among(choices, word)));
    };
    return {name, validate, choices};
}

} // namespace opscope::cli
