// Keeps the profiler's mutex and the sampler's thread out of the way of a fork.
#pragma once

namespace opscope::python {

/// Call it once, after the session has opened.
void follow_forks();

} // namespace opscope::python
