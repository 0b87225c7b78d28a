// Turns a figure into a floating-point number, for the estimates that need fractions.
#pragma once

#include <cstdint>

namespace opscope::profile {

inline double real(std::uint64_t figure) {
    return static_cast<double>(figure);
}

} // namespace opscope::profile
