// Hashing for the tables that are keyed by addresses and ids.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace opscope {

/// 2^64 divided by the golden ratio: multiplying by it spreads aligned addresses over the top bits.
inline constexpr std::uint64_t hash_multiplier = 0x9e3779b97f4a7c15;

inline std::uintptr_t word(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address);
}

template <std::size_t N>
using Words = std::array<std::uint64_t, N>;

struct WordsHash {
    template <std::size_t N>
    std::size_t operator()(const Words<N>& words) const {
        std::uint64_t hash = 0;
        for (const std::uint64_t each : words) {
            hash = (hash ^ each) * hash_multiplier;
            hash ^= hash >> 32;
        }
        return hash;
    }
};

/// Comparing arrays with `==` calls `memcmp`, which costs more than the rest of a look-up.
struct WordsEqual {
    template <std::size_t N>
    bool operator()(const Words<N>& a, const Words<N>& b) const {
        std::uint64_t difference = 0;
        for (std::size_t i = 0; i < N; ++i) {
            difference |= a[i] ^ b[i];
        }
        return difference == 0;
    }
};

} // namespace opscope
