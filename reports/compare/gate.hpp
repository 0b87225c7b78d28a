// Judges whether a change made a program do too much more.
#pragma once

#include "reports/compare/changes.hpp"

namespace opscope::reports {

struct Verdict {
    bool passed = false;
    std::string reason;
};

/// Whether the total grew by no more than `allowed_percent`. Profiles that cannot show it fail.
Verdict gate(const Question& question, double allowed_percent, Subject subject = Subject::function);

/// `+12.5%`, `new` or `gone`; `?` if one side is unsampled.
std::string relative_change(const Change& change, int decimals = 1);

/// `ops 1,000 → 1,100, +10.00%`.
std::string describe_total(const Question& question, Subject subject);

} // namespace opscope::reports
