// Keeps our own threads out of the way of a fork.
#pragma once

namespace opscope::python {

/// Call it once, after the session has opened.
void keep_own_threads_out_of_forks();

} // namespace opscope::python
