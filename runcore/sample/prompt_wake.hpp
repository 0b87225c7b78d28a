// A request to the scheduler, for a thread that takes samples.
#pragma once

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace opscope {

/// Asks the kernel to run the calling thread the moment that its sleep ends. Otherwise a thread
/// that works in short bursts on the same core is mostly seen once it has gone back to sleep.
inline void ask_to_wake_promptly() {
    prctl(PR_SET_TIMERSLACK, 1);
    // From Linux 6.12, a thread with a shorter slice preempts one with a longer.
    struct {
        std::uint32_t size, policy;
        std::uint64_t flags;
        std::int32_t nice;
        std::uint32_t priority;
        std::uint64_t slice, deadline, period;
    } attributes{};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.slice = 100'000;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

} // namespace opscope
