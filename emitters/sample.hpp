// What the sampler saw of one op.
#pragma once

#include "emitters/totals_records.hpp"
#include "lineinfo/ids.hpp"

namespace opscope {

struct Sample {
    Nanoseconds time = 0;
    std::uint64_t ticks = 0;
    totals::Parts parts{}; ///< Of `time`.
    Nanoseconds until = 0; ///< The time of all ticks so far, of those that were dropped too.
};

} // namespace opscope
