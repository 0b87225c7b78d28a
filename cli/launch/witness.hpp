// Tells a signal sent to our whole process group, such as Ctrl-C, from one sent to us alone.
#pragma once

#include "cli/launch/system.hpp"

#include <csignal>

namespace opscope::cli {

/// Nothing in a signal says which it was, so an idle process stands in the group with the
/// signals blocked, and we look at what is pending for it. The kernel signals a group's newest
/// member first, so it is never behind us. It is `cat`, which `pkill opscope` does not hit.
class Witness {
public:
    /// The signals to watch must be blocked already.
    Witness() { start(); }
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;
    ~Witness() { stop(); }

    bool also_got(const siginfo_t& signal);

private:
    void start();
    void stop();

    OwnedFd lifeline_; ///< Its stdin, so that it ends with us.
    pid_t pid_ = 0;
};

} // namespace opscope::cli
