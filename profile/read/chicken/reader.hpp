// Reads the PROFILE files that CHICKEN Scheme writes.
#pragma once

#include "profile/read/reading.hpp"

namespace opscope::profile {

bool is_chicken(std::string_view head);

/// Sums the rows of one name, as chicken-profile does.
void read_chicken(const Reading& reading);

} // namespace opscope::profile
