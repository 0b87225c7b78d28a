// What the recorder does at each op. A hot loop or a hook is compiled once for each gear.
#pragma once

#include "runcore/session/settings.hpp"

#include <type_traits>

namespace opscope {

enum class Gear : std::uint8_t {
    off,
    stream, ///< Mode `timed`, into any emitter but totals.
    timed,
    count,
    mixed,
    calls,
    sample,
    any, ///< For code that is compiled without knowing.
};

/// Calls `act` with a constant for the gear that a hook host's code should be compiled for. It
/// must work in the others too, however slowly.
template <class Act>
auto for_hooks_in(Gear gear, Act act) {
    return gear == Gear::timed    ? act(std::integral_constant<Gear, Gear::timed>{})
           : gear == Gear::stream ? act(std::integral_constant<Gear, Gear::stream>{})
           : gear == Gear::calls  ? act(std::integral_constant<Gear, Gear::calls>{})
                                  : act(std::integral_constant<Gear, Gear::count>{});
}

/// The gear while recording is on.
inline Gear gear_for(const Settings& settings) {
    switch (settings.mode) {
    case Mode::count:
        return Gear::count;
    case Mode::calls:
        return Gear::calls;
    case Mode::sample:
        return Gear::sample;
    case Mode::mixed:
        return Gear::mixed;
    case Mode::timed:
        break;
    }
    return settings.format == Format::totals ? Gear::timed : Gear::stream;
}

constexpr bool counts_ops(Gear gear) {
    return gear >= Gear::stream && gear <= Gear::mixed;
}

} // namespace opscope
