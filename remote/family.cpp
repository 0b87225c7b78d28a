#include "remote/family.hpp"

#include "remote/proc_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

namespace opscope::remote {

Family::Family(pid_t root) {
    const std::vector<long> group = status_numbers(read_proc_file(root, "status"), "Tgid");
    root_ = group.empty() ? root : static_cast<pid_t>(group.front());
    members_.insert(root_);
}

// Not every kernel lists a process's children, so this asks each new process for its parent.
std::vector<pid_t> Family::scan() {
    std::vector<pid_t> all = all_processes();
    std::ranges::sort(all);
    std::erase_if(strangers_, [&](pid_t pid) { return !std::ranges::binary_search(all, pid); });
    std::map<pid_t, pid_t> parents;
    for (const pid_t pid : all) {
        const bool is_new = !members_.contains(pid) && !strangers_.contains(pid) && pid != getpid();
        if (const auto stat = is_new ? Stat::of(pid) : std::nullopt) {
            parents[pid] = stat->parent;
        }
    }
    const auto joins = [&](const auto& entry) {
        return members_.contains(entry.second) && members_.insert(entry.first).second;
    };
    while (std::erase_if(parents, joins) > 0) {
    }
    for (const auto& [pid, parent] : parents) {
        strangers_.insert(pid);
    }
    std::erase_if(members_, [](pid_t pid) { return !Stat::of(pid); });
    std::vector<pid_t> alive(members_.begin(), members_.end());
    std::stable_partition(alive.begin(), alive.end(), [&](pid_t pid) { return pid == root_; });
    return alive;
}

} // namespace opscope::remote
