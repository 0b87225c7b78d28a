#include "profile/read/container/step_reader.hpp"

namespace opscope::profile {

void StepReader::add_step(const StoredStep& step) {
    if (step.count > largest_figure) {
        throw BadRecord("a figure is impossibly large");
    }
    has_steps_ = true;
    for (const std::uint32_t site : step.sites) {
        defined_.charge_site(site, {step.count, 0});
    }
    count_dispatches(step);
    count_form(step.record, step.count);
}

/// A step has one dispatch, which counts at its last site, or at the one before if it has none.
void StepReader::count_dispatches(const StoredStep& step) {
    const std::uint32_t site = step.sites.empty() ? step.record.after : step.sites.back();
    if (stubs_ != nullptr && site != 0) {
        stubs_->dispatches.resize(profile_.sites.size());
        stubs_->dispatches[defined_.site_row(site)] += step.count;
    }
}

void StepReader::count_form(const totals::StepRecord& step, std::uint64_t count) {
    if (step.dispatched == 0) {
        if (step.form != 0 || step.is_retry != 0) {
            throw BadRecord("a step has a form or a retry, but no site for it");
        }
        return;
    }
    Site& site = defined_.site(step.dispatched);
    if (step.form != 0) {
        const std::string& name = defined_.text(step.form);
        if (count != 0) {
            site.forms[name] += count;
        }
    }
    site.retries += step.is_retry != 0 ? count : 0;
    profile_.has_forms |= step.form != 0 || step.is_retry != 0;
}

void StepReader::add_pace(const totals::PaceRecord& stored) {
    if (stubs_ != nullptr) {
        stubs_->pace_ns += static_cast<double>(stored.ns);
        stubs_->paces += static_cast<double>(stored.count);
    }
}

} // namespace opscope::profile
