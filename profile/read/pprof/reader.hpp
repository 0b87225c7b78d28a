// Reads Parrot's pprof text, even where a program's own output is mixed into it.
#pragma once

#include "profile/read/reading.hpp"

namespace opscope::profile {

/// Refuses input that holds no record, naming its format if that is a well-known one.
void read_pprof(const Reading& reading);

} // namespace opscope::profile
