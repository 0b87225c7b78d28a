// Measures how fast the thread's core is running at this moment.
#pragma once

#include "runcore/record/clock.hpp"

#include <algorithm>

namespace opscope {

/// The time of a fixed loop of simple instructions, under a microsecond. Like a stub, the loop
/// slows down with the core's frequency, and while another thread shares the core. Profiles hold
/// these times, so the loop must not change.
inline Nanoseconds measure_pace() {
    const auto time_loop = [] {
        const Nanoseconds start = read_system_clock(CLOCK_MONOTONIC);
        // NOLINTNEXTLINE(readability-isolate-declaration)
        std::uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
#pragma GCC unroll 4
        for (std::uint64_t i = 0; i < 600; ++i) {
            d += a += i;
            e ^= b ^= i;
            f += c -= i;
            // The compiler must keep every instruction.
            asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(i));
        }
        return read_system_clock(CLOCK_MONOTONIC) - start;
    };
    // An interrupt may stretch one, but hardly both.
    return std::min(time_loop(), time_loop());
}

} // namespace opscope
