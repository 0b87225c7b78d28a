#include "reports/compare/likeness.hpp"

#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace opscope::reports {

using profile::Profile;

namespace {

/// Both estimate what the program takes unprofiled, though in different ways.
bool are_timed_and_mixed(const Profile& timed, const Profile& mixed) {
    return timed.mode == Mode::timed && timed.compensated && mixed.mode == Mode::mixed;
}

/// In mode `sample` a hook runs too seldom to change the times.
bool is_timed_under_hook(const Profile& profile) {
    return std::ranges::any_of(profile.methods, [](const profile::RunMethod& runs) {
        return runs.is_hook() && measures_time(runs.mode) && runs.mode != Mode::sample;
    });
}

bool both_have(Metric metric, const Profile& before, const Profile& after) {
    return before.measured.has(metric) && after.measured.has(metric);
}

} // namespace

std::string time_mismatch(const Profile& before, const Profile& after) {
    if (before.clock == after.clock &&
        (are_timed_and_mixed(before, after) || are_timed_and_mixed(after, before))) {
        return {};
    }
    if (before.mode != after.mode || before.clock != after.clock) {
        return fmt::format("times from {} mode on the {} clock do not compare with times from {} "
                           "mode on the {} clock",
                           name_of(before.mode), printable(before.clock), name_of(after.mode),
                           printable(after.clock));
    }
    if (before.compensated != after.compensated) {
        return fmt::format("only the {} profile has its overhead taken out: compare with --raw",
                           before.compensated ? "old" : "new");
    }
    return {};
}

std::string time_caveat(const Profile& before, const Profile& after) {
    if (std::string reason = time_mismatch(before, after); !reason.empty()) {
        return reason;
    }
    constexpr std::string_view doubt = "so a change may be the profiler's and not the program's";
    if (before.mode != after.mode) {
        return fmt::format("the old times are from {} mode and the new from {} mode, {}",
                           name_of(before.mode), name_of(after.mode), doubt);
    }
    if (!before.methods.empty() && !after.methods.empty() &&
        is_timed_under_hook(before) != is_timed_under_hook(after)) {
        return fmt::format("only the {} times were taken under the hook, {}",
                           is_timed_under_hook(before) ? "old" : "new", doubt);
    }
    return {};
}

Metric common_metric(const Profile& before, const Profile& after) {
    const bool timed = metric_of(before) == Metric::time && metric_of(after) == Metric::time;
    // A mismatch is the user's to mend, so it stays in sight, and fails a gate.
    const bool differ = time_mismatch(before, after).empty() && !time_caveat(before, after).empty();
    return (timed && !differ) || !both_have(Metric::ops, before, after) ? Metric::time
                                                                        : Metric::ops;
}

std::string comparison_advice(const Profile& before, const Profile& after, Metric metric) {
    const std::string caveat = time_caveat(before, after);
    if (caveat.empty() || !both_have(Metric::time, before, after)) {
        return {};
    }
    return row_of(metric).uses_clock
               ? fmt::format("Beware: {}.", caveat)
               : "This compares op counts, which are exact. The two runs were timed in different "
                 "ways: --metric time compares their times all the same.";
}

} // namespace opscope::reports
