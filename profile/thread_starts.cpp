#include "profile/thread_starts.hpp"

#include <algorithm>

namespace opscope::profile {

std::vector<std::optional<std::uint64_t>> thread_starts(const Profile& profile) {
    std::map<std::string_view, std::uint64_t> run_starts;
    for (const Process& process : profile.processes) {
        if (process.start_ns != 0) {
            std::uint64_t& start = run_starts.try_emplace(process.run, UINT64_MAX).first->second;
            start = std::min(start, process.start_ns);
        }
    }
    std::vector<std::optional<std::uint64_t>> starts(profile.threads.size());
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const Thread& thread = profile.threads[i];
        if (const auto run = run_starts.find(thread.run);
            thread.start_ns != 0 && run != run_starts.end()) {
            starts[i] = thread.start_ns - std::min(thread.start_ns, run->second);
        }
    }
    return starts;
}

} // namespace opscope::profile
