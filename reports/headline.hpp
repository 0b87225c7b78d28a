// The line that opens every report.
#pragma once

#include "profile/profile.hpp"

namespace opscope::reports {

/// The mode, the elapsed time, the totals, the peak memory and the profiler's own share.
std::string headline(const profile::Profile& profile);

/// Such as `12.5 MB`; empty if it is not known.
std::string peak_memory_text(const profile::Profile& profile);

} // namespace opscope::reports
