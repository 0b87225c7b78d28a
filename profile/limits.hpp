// What the readers accept, so that no input takes unbounded time or memory.
#pragma once

#include <cstdint>

namespace opscope::profile {

/// Past one of these a reader refuses the input, unless the comment says otherwise.
struct Limits {
    std::uint64_t record_bytes = std::uint64_t{16} << 20; ///< One record of text.
    std::uint64_t chunk_bytes = std::uint64_t{1} << 30;   ///< One chunk of a container.
    std::uint64_t skipped_bytes = std::uint64_t{1} << 30; ///< Text between two records.
    std::uint64_t decompressed_bytes = std::uint64_t{4} << 40;
    std::uint32_t stack_depth = 1U << 22;
    /// Of one thread, and as many functions. In text, the rest become `[truncated]`.
    std::uint32_t sites = 1U << 22;
    std::uint32_t traced_threads = 1U << 14; ///< Each takes an aggregator of its own.
    std::uint32_t frames = 200'000; ///< Kept of one thread. Past it, the shortest are dropped.
};

/// No sum of one run may pass this, which is 146 years in nanoseconds.
inline constexpr std::uint64_t largest_figure = std::uint64_t{1} << 62;

} // namespace opscope::profile
