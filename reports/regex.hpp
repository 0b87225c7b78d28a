// A POSIX extended regular expression. Not `std::regex`, whose matcher recurses for each character
// and overflows on a long name.
#pragma once

#include <regex.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <string>

namespace opscope::reports {

class Regex {
public:
    /// Throws `std::invalid_argument` with the cause.
    explicit Regex(const std::string& expression) {
        if (const int error = regcomp(&regex_, expression.c_str(), REG_EXTENDED); error != 0) {
            std::array<char, 128> cause{};
            regerror(error, &regex_, cause.data(), cause.size());
            throw std::invalid_argument(cause.data());
        }
    }
    Regex(const Regex&) = delete;
    Regex& operator=(const Regex&) = delete;
    ~Regex() { regfree(&regex_); }

    [[nodiscard]] bool found_in(const std::string& text) const {
        return regexec(&regex_, text.c_str(), 0, nullptr, 0) == 0;
    }

    /// Of the longest match among those that start first.
    [[nodiscard]] std::optional<std::size_t> end_of_match(const std::string& text) const {
        regmatch_t match{};
        if (regexec(&regex_, text.c_str(), 1, &match, 0) != 0) {
            return std::nullopt;
        }
        return static_cast<std::size_t>(match.rm_eo);
    }

private:
    regex_t regex_{};
};

} // namespace opscope::reports
