#include "reports/compare/gate.hpp"

#include "reports/compare/likeness.hpp"
#include "reports/terminal/cells.hpp"
#include "reports/text.hpp"

#include <fmt/core.h>

namespace opscope::reports {
namespace {

/// A run that was cut short or recorded nothing would pass by being cheap. Empty if it will do.
std::string flaw_of(const Profile& profile, std::string_view side, Metric metric,
                    std::uint64_t kept) {
    if (!profile.complete) {
        return fmt::format("the {} profile is incomplete", side);
    }
    if (row_of(metric).uses_clock && too_short_to_sample(profile)) {
        return fmt::format("the {} run was too short to sample: use --metric ops", side);
    }
    if (profile.total[metric] == 0) {
        return fmt::format("the {} profile is empty", side);
    }
    return kept == 0 ? fmt::format("the filters keep nothing of the {} profile", side) : "";
}

} // namespace

std::string relative_change(const Change& change, int decimals) {
    if (change.is_unsampled_before || change.is_unsampled_after) {
        return "?";
    }
    if (change.before == 0 || change.after == 0) {
        return change.grew() ? "new" : "gone";
    }
    return fmt::format("{}{:.{}f}%", change.grew() ? '+' : '-',
                       100 * share(change.size(), change.before), decimals);
}

std::string describe_total(const Question& question, Subject subject) {
    const Change total = total_change(question, subject);
    return fmt::format(
        "{}{} {} → {}, {}{}", subject == Subject::pair ? "pairs" : name_of(question.metric),
        is_narrowed(question) ? " of what the filters keep" : "",
        format_amount(total.before, question.metric), format_amount(total.after, question.metric),
        total.size() == 0 ? "unchanged" : relative_change(total, 2),
        total.is_noise && total.size() != 0 ? ", within sampling noise" : "");
}

Verdict gate(const Question& question, double allowed_percent, Subject subject) {
    const Change total = total_change(question, subject);
    for (const std::string& flaw :
         {flaw_of(question.before, "old", question.metric, total.before),
          flaw_of(question.after, "new", question.metric, total.after),
          row_of(question.metric).uses_clock ? time_mismatch(question.before, question.after)
                                             : ""}) {
        if (!flaw.empty()) {
            return {false, flaw};
        }
    }
    // Both sides are rounded once, so growth of exactly the limit passes.
    const bool passed = !total.grew() || share(total.size() * 100, total.before) <= allowed_percent;
    return {passed, fmt::format("{}; the limit is +{}%", describe_total(question, subject),
                                allowed_percent)};
}

} // namespace opscope::reports
