#include "hosts/python/preempt.hpp"

#include <sched.h>

#include <cstdint>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

namespace opscope::python {
namespace {

// The kernel keeps the number in each thread's area for restartable sequences, which lies at the
// same distance from every thread's handle.
int core_of([[maybe_unused]] pthread_t thread) {
#if __has_include(<sys/rseq.h>)
    if (__rseq_size > 0) {
        const char* own = static_cast<const char*>(__builtin_thread_pointer()) + __rseq_offset;
        const auto distance = static_cast<std::ptrdiff_t>(thread - pthread_self());
        return static_cast<int>(reinterpret_cast<const volatile rseq*>(own + distance)->cpu_id);
    }
#endif
    return -1;
}

} // namespace

void preempt(pthread_t thread) {
    const int core = core_of(thread);
    // A thread with a real-time policy would never give up its core to us.
    if (core >= 0 && core < CPU_SETSIZE && core != sched_getcpu() &&
        sched_getscheduler(0) == SCHED_OTHER) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(core, &only);
        sched_setaffinity(0, sizeof only, &only);
    }
}

} // namespace opscope::python
