#include "reports/trust.hpp"

#include "reports/sources.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::reports {

using profile::Profile;

bool too_short_to_sample(const Profile& profile) {
    return profile.measured.samples && profile.total.samples < enough_samples_for_a_run;
}

Metric metric_of(const Profile& profile) {
    const bool has_time =
        profile.measured.time && profile.total.ns != 0 && !too_short_to_sample(profile);
    return has_time || !profile.measured.ops ? Metric::time : Metric::ops;
}

Metric site_metric_of(const Profile& profile) {
    return profile.measured.op_time ? metric_of(profile) : Metric::ops;
}

bool is_rough(const Profile& profile, const profile::Cost& cost) {
    return profile.measured.samples && cost.samples < enough_samples_for_a_figure;
}

std::string headline(const Profile& profile) {
    std::vector<std::string> parts{fmt::format("{} mode", name_of(profile.mode))};
    if (profile.measured.time && !(profile.measured.samples && profile.total.ns == 0)) {
        parts.push_back(
            fmt::format("{} {} time", duration(profile.total.ns), printable(profile.clock)));
    }
    if (profile.measured.ops) {
        parts.push_back(counted(profile.total.ops, "op"));
    }
    if (profile.measured.samples) {
        parts.push_back(counted(profile.total.samples, "sample"));
    }
    if (profile.runs > 1) {
        parts.push_back(counted(profile.runs, "process"));
    }
    if (profile.threads.size() > profile.runs) {
        parts.push_back(counted(profile.threads.size(), "thread"));
    }
    if (profile.compensated) {
        parts.push_back(fmt::format("{} of overhead taken out", duration(profile.overhead_ns)));
    } else if (profile.overhead_ns != 0 && profile.total.ns != 0) {
        parts.push_back(fmt::format("about {:.0f}% overhead",
                                    100 * share(profile.overhead_ns, profile.total.ns)));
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
        return "Counts are exact. Times are estimated from samples.";
    }
    return {};
}

std::vector<std::string> caveats(const Profile& profile) {
    std::vector<std::string> sentences;
    if (!profile.complete) {
        sentences.emplace_back("The profile is incomplete: the program is still running, or it "
                               "ended abruptly, or the file is cut.");
        if (profile.measured.time) {
            sentences.emplace_back(profile.mode == Mode::calls
                                       ? "It lacks the time since the last call or return."
                                       : "It may lack the time of the last op, such as a wait.");
        }
    }
    if (profile.mode == Mode::sample && profile.tree.empty() && profile.total.ns != 0) {
        sentences.emplace_back("The profile has no stacks, so inclusive times leave out callees.");
    }
    if (too_short_to_sample(profile)) {
        sentences.push_back(fmt::format(
            "The run was too short to sample{}. For times, run longer, raise --rate or use -m "
            "timed.",
            profile.measured.ops ? ", so this ranks by op counts" : ""));
    }
    if (profile.notes.contains("coarse_samples")) {
        sentences.emplace_back("This VM shows a sample only at a call, jump or slow op, so its "
                               "time is spread evenly over the ops and lines just before.");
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
