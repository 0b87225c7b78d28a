// Ways to look at a profile that the readers' tests share.
#pragma once

#include "profile/read/read.hpp"
#include "tests/profile/random_run.hpp"

#include <set>
#include <tuple>

namespace opscope::test {

inline profile::Profile read(std::string_view bytes, const profile::ReadOptions& options = {}) {
    return profile::read_bytes(bytes, "in", options);
}

inline profile::ReadOptions within(const profile::Limits& limits) {
    return {.thread{}, .progress{}, .limits = limits};
}

inline Truths truths_of(const profile::Profile& profile) {
    Truths truths;
    for (const auto& function : profile.functions) {
        truths[function.name] = {function.calls, function.self[Metric::ops],
                                 function.self[Metric::time], function.inclusive[Metric::time]};
    }
    return truths;
}

/// `caller>callee`, with how often.
inline std::map<std::string, std::uint64_t> calls_of(const profile::Profile& profile) {
    std::map<std::string, std::uint64_t> calls;
    for (const auto& call : profile.calls) {
        const bool is_root = call.caller == profile::no_index;
        calls[(is_root ? "" : profile.functions[call.caller].name) + ">" +
              profile.functions[call.callee].name] += call.count;
    }
    return calls;
}

inline auto sites_of(const profile::Profile& profile) {
    std::set<std::tuple<std::string, std::string, std::uint32_t, std::string, profile::Annotations,
                        std::uint64_t, std::uint64_t>>
        sites;
    for (const auto& site : profile.sites) {
        sites.emplace(profile.functions[site.function].name, profile.files[site.file].name,
                      site.line, profile.ops[site.op], profile.annotations[site.annotations],
                      site.self[Metric::ops], site.self[Metric::time]);
    }
    return sites;
}

inline bool warns(const profile::Profile& profile, std::string_view words) {
    return std::ranges::any_of(profile.warnings, [&](const std::string& warning) {
        return warning.find(words) != std::string::npos;
    });
}

} // namespace opscope::test
