// Picks functions by pattern or by name.
#pragma once

#include "profile/profile.hpp"

#include <functional>
#include <string_view>

namespace opscope::reports {

/// Says whether printable text matches. An empty one is a pattern that was not given.
using Pattern = std::function<bool(const std::string&)>;

/// A POSIX extended regular expression, found anywhere in the text. Throws
/// `std::invalid_argument` with the cause.
Pattern compile_pattern(const std::string& expression);

/// For each function, whether its name or its file matches; `otherwise` if there is no pattern.
std::vector<bool> functions_matching(const profile::Profile& profile, const Pattern& pattern,
                                     bool otherwise);

/// The same for each of `Profile::natives`; none matches if there is no pattern.
std::vector<bool> natives_matching(const profile::Profile& profile, const Pattern& pattern);

/// What `--focus` and `--ignore` keep.
struct Filter {
    Pattern focus{};
    Pattern ignore{};

    [[nodiscard]] bool is_set() const { return focus || ignore; }
    /// For each function, whether it is kept.
    [[nodiscard]] std::vector<bool> functions(const profile::Profile& profile) const;
    /// The same for each node of the tree. Callees go with their callers.
    [[nodiscard]] std::vector<bool> nodes(const profile::Profile& profile) const;
    /// Pairs are not kept by function, so here the patterns pick opcodes.
    [[nodiscard]] bool keeps(const profile::Profile& profile, const profile::Pair& pair) const;
};

/// The functions of that full name, or else those whose names end in it, as `main::fib` does in
/// `fib`. Throws `std::runtime_error`, with near misses, if none ran.
std::vector<profile::Index> functions_named(const profile::Profile& profile, std::string_view name);

/// As `functions_named`, for files: `Text.pm` finds `/usr/share/perl/Pod/Text.pm`.
std::vector<profile::Index> files_named(const profile::Profile& profile, std::string_view path);

} // namespace opscope::reports
