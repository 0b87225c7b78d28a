#include "profile/window/window.hpp"

#include "profile/window/prune.hpp"
#include "profile/window/subtract.hpp"

#include <algorithm>

namespace opscope::profile {
namespace {

void drop_start(totals::TimelineRecord& timeline, std::uint64_t time) {
    const std::size_t used = std::min<std::size_t>(timeline.used, timeline.slots.size());
    const std::size_t dropped =
        std::min<std::size_t>(used, time / std::max<std::uint64_t>(timeline.slot_ns, 1));
    auto* const end =
        std::shift_left(timeline.slots.begin(), timeline.slots.begin() + used, dropped);
    std::fill(end, timeline.slots.end(), 0);
    timeline.used = used - dropped;
}

/// What the thread did after `earlier`, if it did anything. A timeline that `follows_wall_clock`,
/// as one of samples does, goes on while the thread is not recorded. Any other stands still.
std::optional<Snapshot::Thread> cut(Snapshot::Thread thread, const Records& earlier,
                                    std::uint64_t start_ns, bool follows_wall_clock) {
    Records& records = thread.records;
    subtract(records, earlier);
    const std::uint64_t unrecorded = start_ns - std::min(start_ns, thread.start_ns);
    thread.start_ns += unrecorded;
    if (records.timeline) {
        const std::uint64_t shown =
            earlier.timeline ? earlier.timeline->used * earlier.timeline->slot_ns : 0;
        drop_start(*records.timeline, follows_wall_clock ? unrecorded : shown);
    }
    prune(records);
    return records.nodes.empty() ? std::nullopt : std::optional(std::move(thread));
}

void copy_sources(const Records& records, const Snapshot& from, Snapshot& to) {
    const auto copy = [&](std::uint32_t file) {
        if (const auto found = from.sources.find(records.text(file)); found != from.sources.end()) {
            to.sources.insert(*found);
        }
    };
    std::ranges::for_each(records.functions, copy, &totals::FunctionRecord::file);
    std::ranges::for_each(records.sites, copy, &totals::SiteRecord::file);
}

} // namespace

Snapshot window(const Snapshot& before, const Snapshot& after, std::uint64_t start_ns,
                std::uint64_t end_ns) {
    const std::uint64_t own_start = after.number_noted("start_time");
    start_ns = std::max(start_ns, own_start);
    end_ns = after.has_ended ? std::min(end_ns, own_start + after.status.elapsed_ns) : end_ns;

    Snapshot result;
    result.status = {.pid = after.status.pid,
                     .loss = after.status.loss,
                     .lost_children =
                         after.status.lost_children -
                         std::min(after.status.lost_children, before.status.lost_children),
                     .lost_children_errno = after.status.lost_children_errno,
                     .elapsed_ns = std::max(end_ns, start_ns + 1) - start_ns};
    result.warnings = after.warnings;
    result.notes = after.notes;
    result.notes["start_time"] = std::to_string(start_ns);
    if (const std::string key = "discarded_stacks"; after.notes.contains(key)) {
        result.notes[key] = std::to_string(after.number_noted(key) - before.number_noted(key));
    }
    const Records nothing;
    for (const auto& [number, thread] : after.threads) {
        const auto earlier = before.threads.find(number);
        auto kept = cut(thread, earlier == before.threads.end() ? nothing : earlier->second.records,
                        start_ns, after.notes.contains("waits"));
        if (!kept) {
            continue;
        }
        constexpr std::uint64_t slack_ns = 200'000'000;
        if (time_of(kept->records) > result.status.elapsed_ns + slack_ns) {
            result.warnings.insert(
                "an op that began before the window, such as a wait, counts with "
                "all its time: only mode mixed can split one");
        }
        copy_sources(kept->records, after, result);
        result.threads.emplace(number, std::move(*kept));
    }
    return result;
}

} // namespace opscope::profile
