#include "reports/trust.hpp"

#include "profile/method.hpp"
#include "profile/transform/collapse.hpp"
#include "profile/usage.hpp"
#include "reports/lines.hpp"
#include "reports/method_caveats.hpp"
#include "reports/sources.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::reports {
namespace {

/// Compares one thread's time with the work of all, so that idle threads beside a busy one do not
/// count as a program that waits.
bool mostly_waits(const Profile& profile) {
    const auto outlasts_work = [&](const profile::Thread& thread) {
        return thread.self[Metric::time] / 2 > profile.total[Metric::cpu];
    };
    return profile.measured.has(Metric::wait) && !too_short_to_sample(profile) &&
           std::ranges::any_of(profile.threads, outlasts_work);
}

/// The elapsed time that no thread accounts for, if that is much; otherwise 0.
std::uint64_t time_outside(const Profile& profile) {
    constexpr std::uint64_t least = 200'000'000;
    const std::uint64_t elapsed = elapsed_ns(profile).value_or(0);
    const std::uint64_t seen =
        profile.total[Metric::time] + (profile.compensated ? profile.overhead_ns : 0);
    const bool is_comparable = profile.measured.has(Metric::time) && profile.clock == "wall";
    return is_comparable && elapsed > seen + std::max(least, elapsed / 4) ? elapsed - seen : 0;
}

} // namespace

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
            is_notable(profile, metric.id) && (row_of(chosen).uses_clock || !metric.uses_clock)) {
            others.push_back(metric.id);
        }
    }
    return others;
}

bool is_notable(const Profile& profile, Metric metric) {
    // Any run waits a little, if only for a core.
    constexpr double least_wait = 0.05;
    constexpr double least_gc = 0.01;
    const profile::Cost& total = profile.total;
    if (!row_of(metric).is_part_of_time) {
        return true;
    }
    return metric == Metric::gc ? share(total[Metric::gc], total[Metric::cpu]) >= least_gc
                                : share(total[Metric::wait], total[Metric::time]) >= least_wait;
}

double samples_behind(const profile::Cost& cost, Metric metric) {
    const double part =
        row_of(metric).is_part_of_time ? share(cost[metric], cost[Metric::time]) : 1;
    return part * static_cast<double>(cost[Metric::samples]);
}

std::string lack_of(const Profile& profile, Metric metric) {
    const MetricRow& row = row_of(metric);
    return row.is_part_of_time && takes_samples(profile.mode)
               ? fmt::format("has no {}", row.figures)
               : fmt::format("is of {} mode, which has no {}", name_of(profile.mode), row.figures);
}

std::string how_to_record(Metric metric) {
    return fmt::format("with -m {}{}", name_of(row_of(metric).best_mode), row_of(metric).condition);
}

bool is_rough(const Profile& profile, const profile::Cost& cost, Metric metric) {
    return is_duration(metric) && profile.measured.has(Metric::samples) &&
           samples_behind(cost, metric) < enough_samples_for_a_figure;
}

bool is_unsampled(const Profile& profile, const profile::Cost& cost, Metric metric) {
    return is_duration(metric) && profile.measured.has(Metric::samples) && cost[Metric::time] == 0;
}

std::string kind_of(const Profile& profile, Metric metric) {
    return metric == Metric::time ? printable(profile.clock) : std::string(name_of(metric));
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
                   "has been taken out, and --raw leaves it in.";
        }
        return "Counts are exact. Times are estimated from samples.";
    }
    return {};
}

std::string why_nothing_is_left(const Profile& profile) {
    const auto is_left = [](const profile::Function& function) {
        return ran(function) && !stands_for_collapsed(function);
    };
    const bool is_all_collapsed =
        profile.is_collapsed &&
        std::ranges::any_of(profile.functions, profile::stands_for_collapsed) &&
        std::ranges::none_of(profile.functions, is_left);
    return is_all_collapsed ? "Only [collapsed] is left: all the recorded code is library code, or "
                              "matches --collapse."
                            : "";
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
        sentences.push_back(
            fmt::format("The run was too short to sample{}. For times, {}.",
                        metric_of(profile) == Metric::ops ? ", so this ranks by op counts" : "",
                        std::ranges::any_of(profile.methods, &profile::RunMethod::is_remote)
                            ? "attach for longer"
                            : "run longer, raise --rate or use -m timed"));
    }
    if (mostly_waits(profile)) {
        sentences.emplace_back("The program mostly waits: it ran for less than half of its time.");
    }
    if (const std::uint64_t outside = time_outside(profile); outside != 0) {
        sentences.push_back(
            fmt::format("About {} of the elapsed time is in no row: the VM was starting, ending or "
                        "between tasks, the profiler was at work, or recording was off.",
                        duration(outside)));
    }
    if (profile.notes.contains("changed_thread") && profile.measured.has(Metric::wait)) {
        sentences.emplace_back("The VM moved between threads. Up to the first sample after a move, "
                               "a wait counts as running.");
    }
    if (profile.notes.contains("coarse_samples")) {
        sentences.emplace_back("This VM shows a sample only at a call, jump or slow op, so its "
                               "time is spread evenly over the ops and lines just before.");
    }
    if (std::string reason = why_nothing_is_left(profile); !reason.empty()) {
        sentences.push_back(std::move(reason));
    } else if (profile.is_collapsed) {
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
    if (const auto other = std::ranges::find(profile.files, true, &profile::File::is_other_text);
        other != profile.files.end()) {
        const auto more =
            std::ranges::count(profile.files, true, &profile::File::is_other_text) - 1;
        sentences.push_back(fmt::format(
            "The text of {}{} is not the code that ran, and is not shown.", printable(other->name),
            more > 0 ? fmt::format(" and of {}", counted(more, "other file")) : ""));
    }
    if (has_sources_from_disk(profile)) {
        sentences.emplace_back("Sources that the profile did not keep are shown as they are now.");
    }
    return sentences;
}

} // namespace opscope::reports
