// The recording modes, and what each one measures.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace opscope {

enum class Mode : std::uint8_t { timed, count, calls, sample, mixed };

inline constexpr std::array<std::string_view, 5> mode_names{"timed", "count", "calls", "sample",
                                                            "mixed"};

constexpr std::string_view name_of(Mode mode) {
    return mode_names[static_cast<std::size_t>(mode)];
}

constexpr std::optional<Mode> mode_named(std::string_view name) {
    for (std::size_t i = 0; i < mode_names.size(); ++i) {
        if (mode_names[i] == name) {
            return static_cast<Mode>(i);
        }
    }
    return std::nullopt;
}

constexpr bool counts_ops(Mode mode) {
    return mode == Mode::timed || mode == Mode::count || mode == Mode::mixed;
}

constexpr bool counts_calls(Mode mode) {
    return mode != Mode::sample;
}

constexpr bool measures_time(Mode mode) {
    return mode != Mode::count;
}

constexpr bool takes_samples(Mode mode) {
    return mode == Mode::sample || mode == Mode::mixed;
}

} // namespace opscope
