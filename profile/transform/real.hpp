// For sums of figures that need fractions.
#pragma once

#include <cstdint>

namespace opscope::profile {

inline double real(std::uint64_t figure) {
    return static_cast<double>(figure);
}

} // namespace opscope::profile
