// The dispatch wrapper for our own hosts: the public one's loop, with the recorder inlined into it
// once for each gear.
#pragma once

#include "runcore/record/recorder.hpp"

#include <opscope/runloop.hpp>

namespace opscope {

/// `Vm` has `dispatch(op)` and `sync<G>()` as in the public wrapper, and `pc_of<G>(op)`, the cache
/// key of an op that is about to run. It implements `Host::rebuild_frames`, so it needs no `sync`
/// while stopped or sampling. With `marks_watched_ops`, it needs neither `sync` nor `pc_of` between
/// two ops that it has not described as `watched`.
template <Gear G>
struct InlineSteps {
    Recorder& recorder;
    std::uint32_t stamp;

    template <class Vm, class Op>
    [[gnu::always_inline]] void begin_op(Vm& vm, Op* op) const try {
        if constexpr (G == Gear::sample) {
            recorder.begin_op<G>(op);
        } else if constexpr (G != Gear::off) {
            if constexpr (Vm::marks_watched_ops && counts_ops(G)) {
                if (recorder.is_usual(op)) [[likely]] {
                    return recorder.begin_usual_op<G>();
                }
            }
            vm.template sync<G>();
            recorder.begin_op<G>(vm.template pc_of<G>(op));
        }
    } catch (const std::bad_alloc&) {
        recorder.give_up_for_lack_of_memory();
    }

    /// False if the op must be ended the slow way: there is mail, or something happened inside it.
    [[gnu::always_inline]] bool end_op() const try {
        if (recorder.disturbed_since(stamp)) [[unlikely]] {
            return false;
        }
        recorder.end_op<G>();
        return true;
    } catch (const std::bad_alloc&) {
        recorder.give_up_for_lack_of_memory();
        return false;
    }
};

template <Gear G, class Vm, class Op>
[[gnu::noinline]] Op* run_in_gear(Recorder& recorder, Vm& vm, Op* op) {
    // A longjmp may have led here.
    if (counts_ops(G) && !recorder.guard([&] { vm.template sync<G>(); })) {
        return op;
    }
    return detail::wrap(InlineSteps<G>{recorder, recorder.stamp()}, vm, op);
}

/// Runs ops until `dispatch` returns null or the recorder is disturbed, and returns the next one.
/// `finish_op` must follow.
template <class Vm, class Op>
Op* run_until_disturbed(Recorder& recorder, Vm& vm, Op* op) {
    static constexpr std::array loops{
        run_in_gear<Gear::off, Vm, Op>,   run_in_gear<Gear::stream, Vm, Op>,
        run_in_gear<Gear::timed, Vm, Op>, run_in_gear<Gear::count, Vm, Op>,
        run_in_gear<Gear::mixed, Vm, Op>, run_in_gear<Gear::calls, Vm, Op>,
        run_in_gear<Gear::sample, Vm, Op>};
    return loops[static_cast<std::size_t>(recorder.gear())](recorder, vm, op);
}

/// Runs ops at `level`, which `begin_level` gave, until `dispatch` returns null.
template <class Vm, class Op>
void run_level(Recorder& recorder, std::size_t level, Vm& vm, Op* op) {
    while (op) {
        op = run_until_disturbed(recorder, vm, op);
        recorder.guard([&] { recorder.finish_op(level); });
    }
    recorder.guard([&] { recorder.end_level(level); });
}

} // namespace opscope
