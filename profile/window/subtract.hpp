// Takes an earlier state of a thread's records from a later one.
#pragma once

#include "profile/window/records.hpp"

namespace opscope::profile {

/// Records are only ever added, so those of `earlier` are the first ones of `later`. No figure goes
/// below 0. The timeline is left as it is.
void subtract(Records& later, const Records& earlier);

/// The thread's time, with that of an op that has not ended.
std::uint64_t time_of(const Records& records);

} // namespace opscope::profile
