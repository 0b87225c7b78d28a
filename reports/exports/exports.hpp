// Writes a profile in the formats of other viewers. Each is defined in the file of its name, and
// throws `std::runtime_error`, before it writes, if the profile lacks what the format needs.
#pragma once

#include "profile/profile.hpp"

#include <iosfwd>

namespace opscope::reports {

/// Google's pprof: gzipped protocol buffers.
void write_proto(const profile::Profile& profile, std::ostream& out);

/// A line for each call path: its self nanoseconds, or its ops if no time was measured.
void write_folded(const profile::Profile& profile, std::ostream& out);

void write_speedscope(const profile::Profile& profile, std::ostream& out);

/// Trace Event JSON, from each thread's frames if it has them, or else from its timeline.
void write_chrome(const profile::Profile& profile, std::ostream& out);

/// CHICKEN's PROFILE file.
void write_chicken(const profile::Profile& profile, std::ostream& out);

} // namespace opscope::reports
