// A profile's timelines on one clock, with what a reader must know about them.
#pragma once

#include "reports/lines.hpp"

namespace opscope::reports {

struct Timeline {
    const profile::Thread* thread;
    std::string title;
    /// From the start of the run, in order. Neighbours of one function are joined.
    std::vector<profile::Span> spans;
    std::uint64_t rough_below_ns; ///< A shorter time rests on too few of its slots or samples.
};

/// Of the threads that have one.
std::vector<Timeline> timelines_of(const Profile& profile);

std::vector<std::string> timeline_caveats(const Profile& profile);

} // namespace opscope::reports
