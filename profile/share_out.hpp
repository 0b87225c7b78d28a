// Splits a figure into parts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace opscope::profile {

/// Splits `whole` in proportion to `weights`, or evenly if those are all 0. Nothing is lost.
inline std::vector<std::uint64_t> share_out(std::uint64_t whole,
                                            std::vector<std::uint64_t> weights) {
    if (std::ranges::count(weights, 0) == std::ssize(weights)) {
        std::ranges::fill(weights, 1);
    }
    long double rest = std::accumulate(weights.begin(), weights.end(), 0.0L);
    for (std::uint64_t& part : weights) {
        const auto weight = static_cast<long double>(part);
        part = weight < rest ? static_cast<std::uint64_t>(whole * weight / rest) : whole;
        whole -= part;
        rest -= weight;
    }
    return weights;
}

} // namespace opscope::profile
