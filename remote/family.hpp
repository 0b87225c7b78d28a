// A process and its descendants, as they come and go. An orphan stays one of them.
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

    /// Those that are alive now, the root first. We ourselves are never among them.
    std::vector<pid_t> scan();

private:
    pid_t root_;
    std::set<pid_t> members_;
    std::set<pid_t> strangers_;
};

} // namespace opscope::remote
