// Names the formats that people mistake for ours, so that a refusal can say what a file is.
#pragma once

#include <string_view>

namespace opscope::profile {

/// What a file that begins with `head` seems to be, and what to do about it. Empty if unknown.
std::string_view describe_foreign(std::string_view head);

} // namespace opscope::profile
