// Drops the records of what did not run in a window.
#pragma once

#include "profile/window/records.hpp"

namespace opscope::profile {

/// Keeps the records that hold a figure and those that they refer to, and numbers them anew. Throws
/// `BadInput` if a record refers to one that is not there.
void prune(Records& records);

} // namespace opscope::profile
