#include "reports/trust.hpp"

#include "profile/method.hpp"
#include "reports/method_caveats.hpp"
#include "reports/sources.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::reports {

using profile::Profile;

bool too_short_to_sample(const Profile& profile) {
    return profile.measured.has(Metric::samples) &&
           profile.total[Metric::samples] < enough_samples_for_a_run;
}

Metric metric_of(const Profile& profile) {
    if (profile.chosen_metric) {
        return *profile.chosen_metric;
    }
    const bool has_time = profile.measured.has(Metric::time) && profile.total[Metric::time] != 0 &&
                          !too_short_to_sample(profile);
    return has_time || !profile.measured.has(Metric::ops) ? Metric::time : Metric::ops;
}

Metric site_metric_of(const Profile& profile) {
    return profile.measured.op_time ? metric_of(profile) : Metric::ops;
}

std::vector<Metric> metrics_beside(const Profile& profile, Metric chosen) {
    std::vector<Metric> others;
    for (const MetricRow& metric : metrics) {
        if (metric.id != chosen && profile.measured.has(metric.id) &&
            (row_of(chosen).uses_clock || !metric.uses_clock)) {
            others.push_back(metric.id);
        }
    }
    return others;
}

bool is_rough(const Profile& profile, const profile::Cost& cost, Metric metric) {
    return is_duration(metric) && profile.measured.has(Metric::samples) &&
           cost[Metric::samples] < enough_samples_for_a_figure;
}

std::string kind_of(const Profile& profile, Metric metric) {
    return metric == Metric::time ? printable(profile.clock) : std::string(name_of(metric));
}

std::string headline(const Profile& profile) {
    std::vector<std::string> parts{fmt::format("{} mode", name_of(profile.mode))};
    const bool is_unsampled =
        profile.measured.has(Metric::samples) && profile.total[Metric::time] == 0;
    for (const MetricRow& metric : metrics) {
        if (!profile.measured.has(metric.id)) {
            continue;
        }
        const std::uint64_t total = profile.total[metric.id];
        if (!is_duration(metric.id)) {
            parts.push_back(counted(total, metric.noun));
        } else if (!is_unsampled) {
            parts.push_back(
                fmt::format("{} {} time", duration(total), kind_of(profile, metric.id)));
        }
    }
    if (profile.runs > 1) {
        parts.push_back(counted(profile.runs, "process"));
    }
    if (profile.threads.size() > profile.runs) {
        parts.push_back(counted(profile.threads.size(), "thread"));
    }
    if (std::ranges::any_of(profile.methods, profile::ran_under_hook)) {
        parts.emplace_back("by the hook");
    }
    if (profile.compensated) {
        parts.push_back(fmt::format("{} of overhead taken out", duration(profile.overhead_ns)));
    } else if (profile.overhead_ns != 0 && profile.total[Metric::time] != 0) {
        parts.push_back(fmt::format("about {:.0f}% overhead",
                                    100 * share(profile.overhead_ns, profile.total[Metric::time])));
    }
    return joined(parts, ", ");
}

std::string mode_advice(const Profile& profile) {
    switch (profile.mode) {
    case Mode::timed:
        if (profile.compensated) {
            return "Counts are exact. Times are estimates: the profiler's overhead has been taken "
                   "out, and --raw leaves it in. Check close shares with mode sample.";
        }
        return "Counts are exact. Timing every op makes code with many cheap ops look slower than "
               "it is: check shares with mode sample.";
    case Mode::count:
        return "Counts are exact. No time was measured, and one op may cost far more than another.";
    case Mode::calls:
        return "Calls are exact. Timing every call makes small, often-called functions look "
               "slower than they are.";
    case Mode::sample:
        return "Times are estimated from samples, which barely disturb the program. Nothing was "
               "counted.";
    case Mode::mixed:
        if (profile.compensated) {
            return "Counts are exact. Times are estimated from samples: the profiler's overhead "
                   "has "
                   "been taken out, and --raw leaves it in.";
        }
        return "Counts are exact. Times are estimated from samples.";
    }
    return {};
}

std::vector<std::string> caveats(const Profile& profile) {
    std::vector<std::string> sentences = method_caveats(profile);
    if (!profile.complete) {
        sentences.emplace_back("The profile is incomplete: the program is still running or was "
                               "killed, or part of its run is missing.");
        if (profile.measured.has(Metric::time)) {
            sentences.emplace_back(profile.mode == Mode::calls
                                       ? "It lacks the time since the last call or return."
                                       : "It may lack the time of the last op, such as a wait.");
        }
    }
    if (profile.mode == Mode::sample && profile.tree.empty() && profile.total[Metric::time] != 0) {
        sentences.emplace_back("The profile has no stacks, so inclusive times leave out callees.");
    }
    if (too_short_to_sample(profile)) {
        sentences.push_back(fmt::format(
            "The run was too short to sample{}. For times, run longer, raise --rate or use -m "
            "timed.",
            metric_of(profile) == Metric::ops ? ", so this ranks by op counts" : ""));
    }
    if (profile.notes.contains("coarse_samples")) {
        sentences.emplace_back("This VM shows a sample only at a call, jump or slow op, so its "
                               "time is spread evenly over the ops and lines just before.");
    }
    if (profile.is_collapsed) {
        sentences.emplace_back("Collapsed functions count in the self cost of their callers. Their "
                               "split between a caller's lines is an estimate.");
    }
    if (profile.calls_inferred) {
        sentences.emplace_back("Calls are inferred from the context switches in pprof text.");
    }
    if (profile.inclusive_only) {
        sentences.emplace_back("The profile has no self times. Its total is the longest "
                               "inclusive time.");
    }
    if (has_sources_from_disk(profile)) {
        sentences.emplace_back("Sources that the profile did not keep are shown as they are now.");
    }
    return sentences;
}

} // namespace opscope::reports
