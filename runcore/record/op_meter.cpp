#include "runcore/record/op_meter.hpp"

namespace opscope {

void OpMeter::switch_on(Plan plan, Target target) {
    plan_ = plan;
    plan_code_ = static_cast<std::uint8_t>(plan.code());
    target_ = target;
}

void OpMeter::switch_off() {
    show_running(nullptr);
    switch_on(plans::off, {});
    op_is_open_ = false;
}

void OpMeter::start_timeline(Nanoseconds until) {
    clock_.start_timeline();
    first_until_ = until;
}

void OpMeter::count(const Site& previous, const Site& site) {
    if (!plan_.streams) {
        target_.totals->count(previous, site);
    } else if (site.traits->kind == OpKind::fatal) {
        flush();
    }
}

void OpMeter::flush() {
    if (plan_.is_on()) {
        const Untimed untimed(&clock_);
        target_.emitter->flush();
    }
}

void OpMeter::settle_outside() {
    clock_.lap();
    if (plan_.reads_clock() && !plan_.streams) {
        target_.totals->mark(clock_.elapsed(), false);
    }
}

/// Names the current execution of the op at `site`, by a count that changes only between two.
OpMeter::Execution OpMeter::execution_of(const Site& site) const {
    return {&site, plan_.streams ? streamed_ops_ : Totals::executions(site)};
}

void OpMeter::escape(const Site& site) {
    if (op_is_open_) {
        const Execution execution = execution_of(site);
        if (std::exchange(last_escape_, execution) != execution) {
            target_.emitter->escape(site);
        }
    }
}

InterruptedOp OpMeter::interrupt(const Site& site, bool is_expected) {
    if (site.traits->kind == OpKind::plain && !is_expected) {
        escape(site);
    }
    InterruptedOp op{.is_open = true, .has_escaped = last_escape_ == execution_of(site)};
    if (plan_.streams) {
        op.so_far = clock_.lap();
    } else if (plan_.times_ops) {
        target_.totals->charge(site, clock_.lap());
    }
    op_is_open_ = false;
    return op;
}

void OpMeter::carry_on(const Site& site, const InterruptedOp& op) {
    if (op.is_open) {
        op_is_open_ = true;
        clock_.give_back(op.so_far);
        if (op.has_escaped) {
            last_escape_ = execution_of(site);
        }
    }
    show_running(op_is_open_ ? &site : nullptr);
}

void OpMeter::abandon(const Site& site, InterruptedOp& op) {
    if (std::exchange(op.is_open, false) && plan_.streams) {
        target_.emitter->op(site, op.so_far);
    }
}

void OpMeter::reopen_op(const Site& site) {
    op_is_open_ = !plan_.streams;
    show_running(&site);
}

void OpMeter::charge_sample(const Site& site, const Sample& sample) {
    target_.totals->charge(site, sample);
    target_.totals->mark(sample.until - first_until_);
}

void OpMeter::skip_sample(const Sample& sample) {
    if (target_.totals) {
        target_.totals->mark(sample.until - first_until_, false);
    }
}

} // namespace opscope
