// Measures one thread's ops and calls, and hands the figures to its emitter.
#pragma once

#include "emitters/totals.hpp"
#include "runcore/record/mailbox.hpp"
#include "runcore/record/policy.hpp"
#include "runcore/record/thread_clock.hpp"

namespace opscope {

/// Where a thread's figures go.
struct Target {
    Emitter* emitter = nullptr;
    Totals* totals = nullptr; ///< The same emitter, if it is of that kind.
};

/// What the meter needs to carry on with an op once a nested runloop has ended.
struct InterruptedOp {
    Nanoseconds so_far = 0; ///< Its time, for a stream, which gets each op's time in one piece.
    bool is_open = false;
    bool has_escaped = false;
};

/// It keeps no stack: each function is told the current site. An op is open from `open_op` until
/// `end_op` or `settle`, and time in which none is open goes to the next.
class OpMeter {
public:
    explicit OpMeter(Clock clock) : clock_(clock) {}

    const Plan& plan() const { return plan_; }
    std::uint32_t plan_code() const { return plan_code_; }
    /// `P` itself, unless that is `any_plan`.
    template <Plan P>
    [[gnu::always_inline]] Plan plan_in() const {
        return P.is_any ? plan_ : P;
    }

    ThreadClock& clock() { return clock_; }
    const ThreadClock& clock() const { return clock_; }
    Emitter& emitter() const { return *target_.emitter; }
    /// For a plan that does not stream.
    Totals& totals() const { return *target_.totals; }
    bool op_is_open() const { return op_is_open_; }

    void switch_on(Plan plan, Target target);
    void switch_off();
    /// `until` is the `Sample::until` of a sample taken at this moment.
    void start_timeline(Nanoseconds until);

    // Counting. `previous` is the frame's last op.

    /// Counts an op that follows its usual one, and does `show_running` too.
    template <Plan P>
    [[gnu::always_inline]] void count_usual(const Site& site) {
        if constexpr (!P.streams) {
            target_.totals->count_usual<P.samples>(site);
        }
    }

    /// False if it would take a call out of line: then `count` must follow.
    template <Plan P>
    [[gnu::always_inline]] bool try_count(const Site& previous, const Site& site) {
        return P.streams ? site.traits->kind != OpKind::fatal
                         : target_.totals->try_count(previous, site);
    }

    void count(const Site& previous, const Site& site);
    std::uint64_t& node_ops() const { return target_.totals->node_ops(); }
    /// Whether `count_usual` will do from now on, where `site` follows `previous`.
    bool is_usual(const Site& previous, const Site& site) const {
        return plan_.streams || Totals::is_usual(previous, site);
    }

    // Timing.

    void open_op() { op_is_open_ = true; }

    template <Plan P>
    [[gnu::always_inline]] void end_op(const Site& site) {
        const Plan plan = plan_in<P>();
        if (plan.times_ops && op_is_open_) [[likely]] {
            if (plan.streams) {
                stream_op(site, clock_.lap());
            } else {
                target_.totals->charge(site, clock_.lap());
            }
        }
        // With no clock and no samples, nothing depends on when an op ends.
        if (plan.counts_ops && !plan.only_counts()) {
            op_is_open_ = false;
        }
    }

    /// Ends an op that the VM ran unseen: it has no time of its own.
    template <Plan P>
    [[gnu::always_inline]] void end_unseen_op(const Site& site) {
        if constexpr (P.streams) {
            stream_op(site, 0);
        }
        op_is_open_ = false;
    }

    /// Ends the open op, and charges all time so far to the frame that is at `site`.
    template <Plan P>
    [[gnu::always_inline]] void settle(const Site& site) {
        const Plan plan = plan_in<P>();
        if (plan.times_ops) {
            end_op<P>(site);
        } else if (plan.times_calls) {
            if (const Nanoseconds time = clock_.lap(); site.function) {
                target_.totals->charge(site.is_in_native() ? site : site.function->entry, time);
            }
        }
        if (plan.reads_clock() && !plan.streams) {
            target_.totals->mark(clock_.elapsed());
        }
        op_is_open_ = false;
    }

    /// An outermost runloop begins: the time since the last one ended is no op's.
    void settle_outside();

    // Calls.

    template <Plan P>
    [[gnu::always_inline]] void enter(Function& function, const Site* from, Entry entry) {
        if (plan_in<P>().streams) {
            target_.emitter->enter(function, from, entry);
        } else {
            target_.totals->open_call(function, from, entry);
        }
        show_node<P>();
    }

    template <Plan P>
    [[gnu::always_inline]] void leave() {
        if (plan_in<P>().streams) {
            target_.emitter->leave();
        } else if (P.is_any ? plan_code_ != 0 : P.is_on()) {
            target_.totals->close_call();
        }
        show_node<P>();
    }

    // Nested runloops.

    /// Stops timing the open op, which is at `site`.
    InterruptedOp interrupt(const Site& site, bool is_expected);
    void carry_on(const Site& site, const InterruptedOp& op);
    /// The op will never carry on, since its frame is being popped or recording stops.
    void abandon(const Site& site, InterruptedOp& op);
    /// The op at `site`, which had ended, takes the time from now on. A stream cannot do that.
    void reopen_op(const Site& site);

    /// The open op left its fast path. It counts once per execution.
    void escape(const Site& site);

    // Samples.

    void charge_sample(const Site& site, const Sample& sample);
    /// Time that is on the timeline, but was no guest code's.
    void skip_sample(const Sample& sample);

    /// Shows the sampler which op is running, or that none is, so that it can keep the samples of
    /// one that never ends.
    template <Plan P = any_plan>
    [[gnu::always_inline]] void show_running(const Site* site) {
        if (has_long_op<P>()) {
            target_.totals->note_running(site);
        }
    }
    void clear_long_op() { target_.totals->long_op().clear(); }

    void flush();

private:
    using Execution = std::pair<const Site*, std::uint64_t>;

    template <Plan P>
    [[gnu::always_inline]] bool has_long_op() const {
        return plan_in<P>().samples && plan_in<P>().counts_ops;
    }

    template <Plan P>
    [[gnu::always_inline]] void show_node() {
        if (has_long_op<P>()) {
            target_.totals->note_node();
        }
    }

    [[gnu::always_inline]] void stream_op(const Site& site, Nanoseconds time) {
        ++streamed_ops_;
        target_.emitter->op(site, time);
    }

    Execution execution_of(const Site& site) const;

    Plan plan_;
    std::uint8_t plan_code_ = 0;
    bool op_is_open_ = false;
    Target target_;
    ThreadClock clock_;
    std::uint64_t streamed_ops_ = 0;
    Nanoseconds first_until_ = 0; ///< Where a timeline of samples begins.
    Execution last_escape_;
};

} // namespace opscope
