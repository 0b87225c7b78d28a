// Records the interpreters that multiprocessing executes, where they cannot find the recorder
// through the environment: under `python -m opscope`, and with -E, -I or -S.
#pragma once

#include <string>

namespace opscope::python {

/// From now on, workers load the module from `folder` and join this process's run. The profiler
/// must be open.
void reach_workers(const std::string& folder);

/// For each import of a part of multiprocessing, one of which comes before any worker starts.
void wrap_start_of_workers();

} // namespace opscope::python
