#include "profile/usage.hpp"

#include <algorithm>

namespace opscope::profile {

std::optional<std::uint64_t> elapsed_ns(const Profile& profile) {
    if (profile.processes.size() < profile.runs) {
        return std::nullopt;
    }
    std::vector<Process> processes = profile.processes;
    std::ranges::sort(processes, {}, &Process::start_ns);
    std::uint64_t elapsed = 0;
    std::uint64_t end = 0;
    for (const Process& process : processes) {
        // A child that was killed is taken to have ended before its parent.
        if (process.start_ns == 0 || (process.elapsed_ns == 0 && process.start_ns >= end)) {
            return std::nullopt;
        }
        const std::uint64_t own_end = std::max(end, process.start_ns + process.elapsed_ns);
        elapsed += own_end - std::max(end, process.start_ns);
        end = own_end;
    }
    return elapsed;
}

PeakMemory peak_memory(const Profile& profile) {
    PeakMemory peak{.is_of_all = profile.processes.size() >= profile.runs};
    for (const Process& process : profile.processes) {
        peak.bytes = std::max(peak.bytes, process.peak_bytes);
        peak.is_of_all = peak.is_of_all && process.peak_bytes != 0;
    }
    return peak;
}

std::optional<std::uint64_t> discarded_stacks(const Profile& profile) {
    if (std::ranges::none_of(profile.methods, &RunMethod::is_remote)) {
        return std::nullopt;
    }
    std::uint64_t sum = 0;
    for (const Process& process : profile.processes) {
        sum += process.discarded_stacks;
    }
    return sum;
}

} // namespace opscope::profile
