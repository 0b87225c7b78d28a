// Reads the container that holds totals and binary traces.
#pragma once

#include "profile/read/reading.hpp"

namespace opscope::profile {

void read_container(const Reading& reading);

} // namespace opscope::profile
