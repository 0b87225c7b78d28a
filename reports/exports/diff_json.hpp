// Writes what changed between two profiles as JSON. docs/ci-gate.md lists the keys.
#pragma once

#include "reports/compare/gate.hpp"

#include <iosfwd>

namespace opscope::reports {

/// A `limit` of 0 writes every row.
void write_diff_json(const Question& question, const std::vector<Subject>& subjects,
                     std::size_t limit, const std::optional<Verdict>& verdict, std::ostream& out);

} // namespace opscope::reports
