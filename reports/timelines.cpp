#include "reports/timelines.hpp"

#include "profile/thread_starts.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace opscope::reports {
namespace {

using profile::Span;

std::vector<Span> joined_spans(std::vector<Span> spans, std::uint64_t start) {
    std::ranges::stable_sort(spans, {}, &Span::start_ns);
    std::vector<Span> runs;
    for (Span span : spans) {
        span.start_ns += start;
        if (!runs.empty() && runs.back().function == span.function &&
            runs.back().start_ns + runs.back().duration_ns == span.start_ns) {
            runs.back().duration_ns += span.duration_ns;
        } else {
            runs.push_back(span);
        }
    }
    return runs;
}

std::string lane_title_of(const profile::Thread& thread) {
    return fmt::format("Thread {}{}{}{}", thread.number,
                       thread.pid == 0 ? "" : fmt::format(" of process {}", thread.pid),
                       thread.name.empty() ? "" : ": ", printable(thread.name));
}

/// A sample that falls in the profiler's code adds nothing to any cost, but the clock goes on.
bool has_dropped_samples(const profile::Thread& thread) {
    std::uint64_t shown = 0;
    for (const Span& span : thread.timeline) {
        shown += span.function == no_index ? 0 : span.duration_ns;
    }
    const std::uint64_t charged = thread.self[Metric::time];
    return shown > charged + charged / 20 + thread.slot_ns * enough_samples_for_a_figure;
}

} // namespace

std::vector<Timeline> timelines_of(const Profile& profile) {
    const auto starts = thread_starts(profile);
    std::vector<Timeline> timelines;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        if (const profile::Thread& thread = profile.threads[i]; !thread.timeline.empty()) {
            timelines.push_back({&thread, lane_title_of(thread),
                                 joined_spans(thread.timeline, starts[i].value_or(0)),
                                 thread.slot_ns * enough_samples_for_a_figure});
        }
    }
    return timelines;
}

std::vector<std::string> timeline_caveats(const Profile& profile) {
    std::vector<std::string> sentences;
    if (profile.compensated || std::ranges::any_of(profile.threads, has_dropped_samples)) {
        sentences.emplace_back("A timeline has the profiler's overhead left in, so its times are "
                               "longer than those of the other views.");
    }
    const auto starts = thread_starts(profile);
    if (starts.size() > 1 &&
        !std::ranges::all_of(starts, [](const auto& start) { return start.has_value(); })) {
        sentences.emplace_back(
            "This profile does not say when each thread started, so each is shown from 0.");
    } else if (profile.threads.size() > 1 && profile.clock == "cpu") {
        sentences.emplace_back(
            "Each thread starts at its true time, and then goes by its own CPU clock.");
    }
    return sentences;
}

} // namespace opscope::reports
