// Turns a binary trace back into the pprof text that its run would have written.
#pragma once

#include "profile/read/read.hpp"

#include <iosfwd>

namespace opscope::profile {

/// Streams, in memory that does not grow with the trace. Each thread becomes a run of its own.
/// Returns warnings for the user. Throws `std::runtime_error` for a file that is not a trace.
std::vector<std::string> replay_as_pprof(std::span<const std::string> paths, std::ostream& out,
                                         const ReadOptions& options = {});

} // namespace opscope::profile
