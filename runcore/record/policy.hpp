// What to record, and the few combinations that the hot paths are compiled for.
#pragma once

#include "emitters/mode.hpp"

namespace opscope {

/// What to record. It says nothing of where that goes, nor of whether recording is on.
struct Policy {
    bool counts_ops = false;
    bool times_ops = false;   ///< It reads the clock after every op.
    bool times_calls = false; ///< It reads the clock at every call and return.
    bool samples = false;

    constexpr bool reads_clock() const { return times_ops || times_calls; }
    /// If not, the frames are only read for a sample.
    constexpr bool follows_calls() const { return counts_ops || times_calls; }
    constexpr bool only_counts() const { return counts_ops && !times_ops && !samples; }
    constexpr bool only_samples() const { return samples && !counts_ops; }
};

constexpr Policy policy_of(Mode mode) {
    return {.counts_ops = counts_ops(mode),
            .times_ops = mode == Mode::timed,
            .times_calls = mode == Mode::calls,
            .samples = takes_samples(mode)};
}

/// What a recorder is doing: a policy, and the way to its emitter. A hot path is a template over
/// the plan, so it holds no code for what it does not record. An empty plan records nothing.
struct Plan : Policy {
    /// Each event goes to the emitter. Otherwise totals are counted in place.
    bool streams = false;
    bool is_any = false; ///< See `any_plan`.

    static constexpr int code_bits = 5;

    constexpr bool is_on() const { return code() != 0; }
    constexpr bool names_natives() const { return follows_calls() && !streams; }

    /// A small number that tells the plans apart.
    constexpr std::uint32_t code() const {
        return (counts_ops ? 1 : 0) | (times_ops ? 2 : 0) | (times_calls ? 4 : 0) |
               (samples ? 8 : 0) | (streams ? 16 : 0);
    }
};

/// For a cold path, which is compiled once and asks for the recorder's plan as it runs.
inline constexpr Plan any_plan{Policy{}, false, true};

/// Only the core names these. A host asks its template's plan what it records.
namespace plans {
inline constexpr Plan off{};
inline constexpr Plan stream{policy_of(Mode::timed), true};
inline constexpr Plan timed{policy_of(Mode::timed)};
inline constexpr Plan count{policy_of(Mode::count)};
inline constexpr Plan mixed{policy_of(Mode::mixed)};
inline constexpr Plan calls{policy_of(Mode::calls)};
inline constexpr Plan sample{policy_of(Mode::sample)};
} // namespace plans

/// Calls the template `act` with the plan that a hook should be compiled for. Beside a hook,
/// sampling has no fast path, so the hook must work under any other plan too, however slowly.
template <class Act>
auto with_hook_plan(Plan plan, Act act) {
    if (plan.times_ops) {
        return plan.streams ? act.template operator()<plans::stream>()
                            : act.template operator()<plans::timed>();
    }
    return plan.times_calls ? act.template operator()<plans::calls>()
                            : act.template operator()<plans::count>();
}

/// The same, for the call-outs of a wrapped dispatch table, which serve only that plan.
template <class Act>
auto with_wrapper_plan(Plan plan, Act act) {
    return plan.samples ? act.template operator()<plans::mixed>() : with_hook_plan(plan, act);
}

/// For explicit instantiations: those plans, for a hook at each op and for one at each call.
#define OPSCOPE_EACH_OP_HOOK_PLAN(USE) USE(plans::stream) USE(plans::timed) USE(plans::count)
#define OPSCOPE_EACH_CALL_HOOK_PLAN(USE) USE(plans::calls)

} // namespace opscope
