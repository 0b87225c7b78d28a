// Undoes what happens to a file on its way to us: compression, and Windows' text encodings.
#pragma once

#include "profile/limits.hpp"
#include "profile/read/input.hpp"

namespace opscope::profile {

/// Knows gzip, zstd, UTF-16 and the byte order mark by content. Other bytes pass unchanged.
Input decode(Input input, const Limits& limits);

} // namespace opscope::profile
