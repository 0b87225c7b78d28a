// The files of page/, which embed.py joins at build time: the text on each side of the data.
#pragma once

#include <string_view>

namespace opscope::reports::page {

extern const std::string_view before_data;
extern const std::string_view after_data;

} // namespace opscope::reports::page
