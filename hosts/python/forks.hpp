// Keeps the sampler's thread out of the way of a fork.
#pragma once

namespace opscope::python {

/// Call it once, after the session has opened.
void keep_sampler_out_of_forks();

} // namespace opscope::python
