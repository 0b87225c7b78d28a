// The clock that times ops, in nanoseconds.
#pragma once

#include "lineinfo/ids.hpp"
#include "runcore/session/settings.hpp"

#include <ctime>

namespace opscope {

inline Nanoseconds read_system_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<Nanoseconds>(time.tv_sec) * 1'000'000'000 +
           static_cast<Nanoseconds>(time.tv_nsec);
}

/// Whether the kernel has found x86's counter fit to keep time. `folder` is its clock source in
/// /sys.
bool kernel_trusts_tsc(const std::string& folder);

class Clock {
public:
    using Source = Nanoseconds (*)();

    /// For the wall clock, the processor's counter where that can be trusted.
    static Clock of_kind(ClockKind kind);
    explicit Clock(Source source) : source_(source) {}

    Nanoseconds now() const {
        if (source_) [[unlikely]] {
            return source_();
        }
        return static_cast<Nanoseconds>((Wide{read_counter()} * scale_) >> scale_bits);
    }

    bool is_counter() const { return !source_; }
    /// What `now` multiplies the counter by; 0 if it reads no counter.
    std::uint64_t counter_scale() const { return scale_; }

    /// What one `now` costs, in picoseconds.
    std::uint64_t measure_cost() const;

private:
    __extension__ using Wide = unsigned __int128;
#if defined(__x86_64__)
    static constexpr int scale_bits = 64; ///< No shift at all, for a counter above 1 GHz.
#else
    static constexpr int scale_bits = 32;
#endif

    static std::uint64_t read_counter() {
        std::uint64_t ticks = 0;
#if defined(__x86_64__)
        ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
        asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
        return ticks;
    }
    static std::uint64_t calibrate();

    Source source_;
    std::uint64_t scale_ = 0; ///< Nanoseconds per tick of the counter, in fixed point.
};

} // namespace opscope
