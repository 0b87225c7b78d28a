// Tells a signal sent to our whole process group, such as Ctrl-C, from one sent to us alone.
#pragma once

#include "cli/launch/system.hpp"

#include <csignal>

namespace opscope::cli {

/// A signal does not say whom it was sent to. So an idle helper process sits in our group with the
/// signals blocked: one that is pending for the helper too was sent to the group. The kernel
/// signals a group's newest member first, so the helper has it before we do. The helper is `cat`
/// and not a fork of ours, so that `pkill opscope` does not signal it as well.
class GroupSignals {
public:
    /// The signals to watch must be blocked already.
    GroupSignals() { start(); }

    bool went_to_group(const siginfo_t& signal);

private:
    void start();

    OwnedFd helpers_input_; ///< Closes when we end, and then the helper ends too.
    Helper helper_;
};

} // namespace opscope::cli
