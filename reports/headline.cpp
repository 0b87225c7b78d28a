#include "reports/headline.hpp"

#include "profile/method.hpp"
#include "profile/usage.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace opscope::reports {
namespace {

using profile::Profile;

void add_times(const Profile& profile, std::vector<std::string>& parts) {
    const profile::Cost& total = profile.total;
    const char* summed = profile.threads.size() > 1 ? " over all threads" : "";
    if (profile.measured.has(Metric::wait)) {
        std::vector<std::string> kinds;
        for (const auto& [metric, word] :
             {std::pair(Metric::cpu, "running"), {Metric::wait, "waiting"}}) {
            if (total[metric] != 0) {
                kinds.push_back(fmt::format("{} {}", duration(total[metric]), word));
            }
        }
        parts.push_back(joined(kinds, " and ") + summed);
    } else if (profile.clock == "wall" && profile.threads.size() > 1) {
        parts.push_back(duration(total[Metric::time]) + summed);
    } else {
        parts.push_back(fmt::format("{} {} time", duration(total[Metric::time]),
                                    kind_of(profile, Metric::time)));
    }
    if (total[Metric::gc] != 0) {
        parts.push_back(fmt::format("{} of the running time in garbage collection",
                                    percent(total[Metric::gc], total[Metric::cpu])));
    }
}

} // namespace

std::string peak_memory_text(const Profile& profile) {
    const auto [bytes, is_of_all] = peak_memory(profile);
    return bytes == 0 ? ""
                      : fmt::format("{}{:.1f} MB", is_of_all ? "" : "at least ",
                                    static_cast<double>(bytes) / 1e6);
}

std::string headline(const Profile& profile) {
    std::vector<std::string> parts{fmt::format("{} mode", name_of(profile.mode))};
    const bool has_clock = profile.measured.has(Metric::time);
    // Mode `count` promises the same report for the same work.
    if (const auto elapsed = elapsed_ns(profile); elapsed && has_clock) {
        parts.push_back(duration(*elapsed) + " elapsed");
    }
    if (has_clock && (profile.total[Metric::time] != 0 || !profile.measured.has(Metric::samples))) {
        add_times(profile, parts);
    }
    for (const MetricRow& metric : metrics) {
        if (profile.measured.has(metric.id) && !is_duration(metric.id)) {
            parts.push_back(counted(profile.total[metric.id], metric.noun));
        }
    }
    if (profile.runs > 1) {
        parts.push_back(counted(profile.runs, "process"));
    }
    if (profile.threads.size() > profile.runs) {
        parts.push_back(counted(profile.threads.size(), "thread"));
    }
    if (const std::string peak = peak_memory_text(profile); has_clock && !peak.empty()) {
        parts.push_back(peak + (profile.runs > 1 ? " peak memory in one process" : " peak memory"));
    }
    if (std::ranges::any_of(profile.methods, profile::ran_under_hook)) {
        parts.emplace_back("by the hook");
    }
    if (const auto discarded = discarded_stacks(profile)) {
        parts.push_back(
            fmt::format("read from outside with {} discarded", counted(*discarded, "stack")));
    }
    if (profile.compensated) {
        parts.push_back(fmt::format("{} of overhead taken out", duration(profile.overhead_ns)));
    } else if (profile.overhead_ns != 0 && profile.total[Metric::time] != 0) {
        parts.push_back(fmt::format("about {:.0f}% overhead",
                                    100 * share(profile.overhead_ns, profile.total[Metric::time])));
    }
    return joined(parts, ", ");
}

} // namespace opscope::reports
