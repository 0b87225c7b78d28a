#include "runcore/record/clock.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <cstdio>
#include <limits>

namespace opscope {
namespace {

Nanoseconds monotonic() {
    return read_system_clock(CLOCK_MONOTONIC);
}

Nanoseconds thread_cpu() {
    return read_system_clock(CLOCK_THREAD_CPUTIME_ID);
}

/// Whether the word `wanted` is in a file of a few words.
bool is_listed(const std::string& path, std::string_view wanted) {
    std::FILE* file = std::fopen(path.c_str(), "re");
    bool found = false;
    for (std::array<char, 64> name{};
         file && !found && std::fscanf(file, "%63s", name.data()) == 1;) {
        found = name.data() == wanted;
    }
    if (file) {
        std::fclose(file);
    }
    return found;
}

/// Whether the counter runs at one rate on all cores, through frequency changes and sleep states.
bool counter_is_steady() {
#if defined(__x86_64__)
    constexpr unsigned power_management_leaf = 0x80000007;
    constexpr unsigned invariant_tsc = 1U << 8;
    unsigned unused = 0;
    unsigned edx = 0;
    return __get_cpuid(power_management_leaf, &unused, &unused, &unused, &edx) != 0 &&
           (edx & invariant_tsc) != 0 &&
           kernel_trusts_tsc("/sys/devices/system/clocksource/clocksource0");
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

} // namespace

// If the counter drifts, the kernel removes it from the available sources. Under KVM it may choose
// the hypervisor's clock even though the counter is sound.
bool kernel_trusts_tsc(const std::string& folder) {
    const std::string current = folder + "/current_clocksource";
    return is_listed(current, "tsc") ||
           (is_listed(current, "kvm-clock") && is_listed(folder + "/available_clocksource", "tsc"));
}

// Each of the two readings is good to about 20 ns, so 400 µs gives the rate to one part in 10,000.
std::uint64_t Clock::calibrate() {
    constexpr Nanoseconds span = 400'000;
    // The tightest of several brackets is one that no interrupt stretched.
    const auto read_both = [] {
        std::pair<Nanoseconds, std::uint64_t> best;
        std::uint64_t tightest = std::numeric_limits<std::uint64_t>::max();
        for (int attempt = 0; attempt < 8; ++attempt) {
            const std::uint64_t before = read_counter();
            const Nanoseconds time = monotonic();
            const std::uint64_t width = read_counter() - before;
            if (width < tightest) {
                tightest = width;
                best = {time, before + width / 2};
            }
        }
        return best;
    };
    const auto [first_time, first_ticks] = read_both();
    while (monotonic() - first_time < span) {
    }
    const auto [last_time, last_ticks] = read_both();
    if (last_ticks <= first_ticks) {
        return 0;
    }
    const Wide scale = (Wide{last_time - first_time} << scale_bits) / (last_ticks - first_ticks);
    return scale >> 64 == 0 ? static_cast<std::uint64_t>(scale) : 0;
}

Clock Clock::of_kind(ClockKind kind) {
    if (kind == ClockKind::cpu) {
        return Clock(thread_cpu);
    }
    static const std::uint64_t scale = counter_is_steady() ? calibrate() : 0;
    Clock clock(scale != 0 ? nullptr : monotonic);
    clock.scale_ = scale;
    return clock;
}

std::uint64_t Clock::measure_cost() const {
    constexpr int reads = 50;
    Nanoseconds least = std::numeric_limits<Nanoseconds>::max();
    for (int attempt = 0; attempt < 5; ++attempt) {
        const Nanoseconds first = now();
        Nanoseconds last = first;
        for (int i = 0; i < reads; ++i) {
            last = now();
        }
        least = std::min(least, last - first);
    }
    return least * 1000 / reads;
}

} // namespace opscope
