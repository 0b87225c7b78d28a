// Tells from a thread's CPU clock whether the thread is running at the moment of a tick.
#pragma once

#include "lineinfo/ids.hpp"

#include <utility>

namespace opscope {

/// The clock moves while the thread is on another core. If the sampler has just taken the thread's
/// own core, it stands still as it does in a wait. Then what tells the two apart is whether the
/// thread ran for all the time since the sampler last looked.
class CoreWatch {
public:
    enum class State : std::uint8_t {
        running,
        waiting,
        /// It ran for a part of that time, so a look just before the tick would have told more.
        probably_waiting,
    };

    /// The clock reads `cpu`, and the sampler is about to sleep.
    void look(Nanoseconds cpu) { seen_ = cpu; }

    /// The sampler has slept for `slept` since it looked. `read` returns the thread's clock.
    template <class Read>
    State state(Nanoseconds slept, Read read) {
        const Nanoseconds now = read();
        const Nanoseconds ran = now - std::exchange(seen_, now);
        if (ran == 0) {
            return State::waiting;
        }
        return ran + handover >= slept || read() != now ? State::running : State::probably_waiting;
    }

    Nanoseconds seen() const { return seen_; }

    /// How long before a tick the sampler looks at a thread that was `probably_waiting`.
    static constexpr Nanoseconds lead = 120'000;

private:
    /// What passing a core to the sampler and back may take.
    static constexpr Nanoseconds handover = 40'000;

    Nanoseconds seen_ = 0;
};

} // namespace opscope
