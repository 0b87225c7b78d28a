// CHICKEN's PROFILE file, for chicken-profile.
#include "reports/exports/exports.hpp"
#include "reports/stacks.hpp"

#include <fmt/format.h>

#include <ostream>
#include <stdexcept>

namespace opscope::reports {
namespace {

/// Without the bars, `12` would be a number and `a:` a keyword, and chicken-profile would crash.
std::string as_symbol(std::string_view text) {
    std::string symbol = "|";
    for (const char letter : text) {
        symbol.append(letter == '|' || letter == '\\' ? "\\" : "").push_back(letter);
    }
    return symbol + '|';
}

} // namespace

void write_chicken(const Profile& profile, std::ostream& out) {
    if (!profile.measured.has(Metric::time)) {
        throw std::runtime_error(fmt::format(
            "chicken needs times, and this profile (mode {}) has none: record with -m calls",
            name_of(profile.mode)));
    }
    constexpr std::uint64_t ns_per_ms = 1'000'000;
    const bool instrumented = profile.measured.calls;
    const std::vector<std::string> labels = function_labels(profile);
    out << (instrumented ? "instrumented\n" : "statistical\n");
    for (std::size_t i = 0; i < profile.functions.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        const std::uint64_t ns =
            instrumented ? function.inclusive[Metric::time] : function.self[Metric::time];
        out << fmt::format("({} {} {}.{:06})\n", as_symbol(labels[i]),
                           instrumented ? function.calls : function.self[Metric::samples],
                           ns / ns_per_ms, ns % ns_per_ms);
    }
}

} // namespace opscope::reports
