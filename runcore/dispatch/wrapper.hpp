// The dispatch wrapper for our own hosts: the public one's loop, with the recorder inlined into it
// once for each plan.
#pragma once

#include "runcore/record/recorder.hpp"
#include "runcore/session/signal_gate.hpp"

#include <opscope/runloop.hpp>

namespace opscope {

/// `Vm` has `dispatch(op)` and `sync<P>()` as in the public wrapper, and `pc_of<P>(op)`, the cache
/// key of an op that is about to run. It implements `Host::rebuild_frames`, so it needs no `sync`
/// while stopped or sampling. With `marks_ops_to_sync`, it needs neither `sync` nor `pc_of` between
/// two ops that it has not described with `needs_sync`. If it has `announce_native()`, that follows
/// each `pc_of`, once the op has begun.
template <Plan P, class Vm>
struct InlineSteps {
    Recorder& recorder;
    std::uint32_t stamp;

    /// With no clock to read, an op is left open if the usual one follows it.
    static constexpr bool ends_ops_late = Vm::marks_ops_to_sync && P.counts_ops && !P.times_ops;

    template <class Op>
    [[gnu::always_inline]] void begin_op(Vm& vm, Op* op) const try {
        if constexpr (P.only_samples()) {
            recorder.begin_op<P>(op);
        } else if constexpr (P.is_on()) {
            if constexpr (Vm::marks_ops_to_sync && P.counts_ops) {
                if (recorder.is_usual(op)) [[likely]] {
                    return recorder.begin_usual_op<P>();
                }
            }
            if constexpr (ends_ops_late) {
                recorder.end_op<P>();
            }
            vm.template sync<P>();
            recorder.begin_op<P>(vm.template pc_of<P>(op));
            if constexpr (P.names_natives() && requires { vm.announce_native(); }) {
                vm.announce_native();
            }
        }
    } catch (const std::bad_alloc&) {
        recorder.give_up_for_lack_of_memory();
    }

    /// False if the op must be ended the slow way: there is mail, or something happened inside it.
    [[gnu::always_inline]] bool end_op() const try {
        if (recorder.disturbed_since(stamp)) [[unlikely]] {
            return false;
        }
        if constexpr (!ends_ops_late) {
            recorder.end_op<P>();
        }
        if constexpr (P.times_calls) {
            recorder.leave_native();
        }
        return true;
    } catch (const std::bad_alloc&) {
        recorder.give_up_for_lack_of_memory();
        return false;
    }
};

/// For a `Vm` that declares `has_immediate_signals`: its handlers may run only during an op.
template <class Steps>
struct GatedSteps {
    Steps steps;

    [[gnu::always_inline]] void begin_op(auto& vm, auto* op) const {
        steps.begin_op(vm, op);
        SignalGate::open();
    }

    [[gnu::always_inline]] bool end_op() const {
        SignalGate::close();
        return steps.end_op();
    }
};

template <Plan P, class Vm, class Op>
[[gnu::noinline]] Op* run_in_plan(Recorder& recorder, Vm& vm, Op* op) {
    // A longjmp may have led here.
    if (P.counts_ops && !recorder.guard([&] { vm.template sync<P>(); })) {
        return op;
    }
    const InlineSteps<P, Vm> steps{recorder, recorder.stamp()};
    if constexpr (!requires { Vm::has_immediate_signals; }) {
        return detail::wrap(steps, vm, op);
    } else if constexpr (P.is_on() && !P.only_samples()) {
        return detail::wrap(GatedSteps<InlineSteps<P, Vm>>{steps}, vm, op);
    } else { // These loops do no more than store a pc, which is safe to interrupt.
        SignalGate::open();
        op = detail::wrap(steps, vm, op);
        SignalGate::close();
        return op;
    }
}

template <class Vm, class Op, Plan... P>
constexpr auto loops_by_code() {
    std::array<Op* (*)(Recorder&, Vm&, Op*), 1 << Plan::code_bits> loops{};
    ((loops[P.code()] = run_in_plan<P, Vm, Op>), ...);
    return loops;
}

/// Runs ops until `dispatch` returns null or the recorder is disturbed, and returns the next one.
/// `finish_op` must follow.
template <class Vm, class Op>
Op* run_until_disturbed(Recorder& recorder, Vm& vm, Op* op) {
    static constexpr auto loops =
        loops_by_code<Vm, Op, plans::off, plans::stream, plans::timed, plans::count, plans::mixed,
                      plans::calls, plans::sample>();
    return loops[recorder.plan_code()](recorder, vm, op);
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
