// Holds a running thread still, without a signal, by taking its core.
//
// Read from another core, a running thread is seen mostly where our own reads have stalled its
// stores: just before calls. That would give small functions' time to their callers.
#pragma once

#include <pthread.h>

namespace opscope::python {

/// Moves the calling thread to the core that `thread` last ran on, and keeps it there, so that it
/// also wakes up there. It does nothing where the C library does not tell which core that is.
void preempt(pthread_t thread);

} // namespace opscope::python
