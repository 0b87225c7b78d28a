// The dispatch wrapper for our own hosts: the public one's loop, with the recorder inlined into it
// once for each gear.
#pragma once

#include "runcore/recorder.hpp"

#include <opscope/runloop.hpp>

namespace opscope {

/// `Vm` has `dispatch(op)` and `sync()` as in the public wrapper; `pc_of(op)`, the cache key of an
/// op that is about to run; and `rebuilds_frames`, true if it implements that part of `Host` and
/// so needs no `sync` while stopped or sampling.
template <Gear G>
struct InlineSteps {
    Recorder& recorder;
    std::uint32_t stamp;

    template <class Vm>
    [[gnu::always_inline]] void sync(Vm& vm) const {
        if constexpr (!Vm::rebuilds_frames || (G != Gear::off && G != Gear::sample)) {
            vm.sync();
        }
    }

    template <class Vm, class Op>
    [[gnu::always_inline]] void begin_op(Vm& vm, Op* op) const {
        if constexpr (G == Gear::sample) {
            recorder.begin_op<G>(op);
        } else if constexpr (G != Gear::off) {
            recorder.begin_op<G>(vm.pc_of(op));
        }
    }

    /// False if the op must be ended the slow way: there is mail, or something happened inside it.
    [[gnu::always_inline]] bool end_op() const {
        if (recorder.disturbed_since(stamp)) [[unlikely]] {
            return false;
        }
        recorder.end_op<G>();
        return true;
    }
};

template <Gear G, class Vm, class Op>
[[gnu::noinline]] Op* run_in_gear(Recorder& recorder, Vm& vm, Op* op) {
    return detail::wrap(InlineSteps<G>{recorder, recorder.stamp()}, vm, op);
}

/// Runs ops at `level`, which `begin_level` gave, until `dispatch` returns null.
template <class Vm, class Op>
void run_level(Recorder& recorder, std::size_t level, Vm& vm, Op* op) {
    static constexpr std::array loops{
        run_in_gear<Gear::off, Vm, Op>,   run_in_gear<Gear::stream, Vm, Op>,
        run_in_gear<Gear::timed, Vm, Op>, run_in_gear<Gear::count, Vm, Op>,
        run_in_gear<Gear::mixed, Vm, Op>, run_in_gear<Gear::calls, Vm, Op>,
        run_in_gear<Gear::sample, Vm, Op>};
    while (op) {
        op = loops[static_cast<std::size_t>(recorder.gear())](recorder, vm, op);
        recorder.finish_op(level);
    }
    recorder.end_level(level);
}

} // namespace opscope
