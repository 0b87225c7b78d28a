// Tracks a process and its descendants as they come and go. One whose parent ends stays a member.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

namespace opscope::remote {

class Family {
public:
    /// The id of a thread stands for its process.
    explicit Family(pid_t root);

    [[nodiscard]] pid_t root() const { return root_; }

    /// The members that are alive, the root first. Our own process is not taken for a descendant.
    std::vector<pid_t> scan();

private:
    pid_t root_;
    std::set<pid_t> members_;
    std::set<pid_t> strangers_; ///< Known not to be members, so that each is asked only once.
};

} // namespace opscope::remote
