// What got slower and what got faster between two profiles, as tables.
#pragma once

#include "reports/compare/changes.hpp"
#include "reports/terminal/terminal.hpp"

namespace opscope::reports {

/// The tables to show if the user names none: functions, and lines if there are any to compare.
std::vector<Subject> usual_subjects(const Question& question);

/// A table for each subject. A `limit` of 0 shows every row.
std::string diff(const Question& question, const std::vector<Subject>& subjects,
                 std::size_t limit = 0, const Terminal& terminal = {});

} // namespace opscope::reports
