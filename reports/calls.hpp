// Sums a profile's calls by calling line, and says what each line's calls cost their caller.
#pragma once

#include "reports/lines.hpp"

namespace opscope::reports {

struct LineCall : profile::Call {
    Index file = no_index; ///< That of `line`; `no_index` if there is no caller.
    /// As `inclusive` adds up to the callee's inclusive cost, this adds up to the caller's, with
    /// its self cost. It leaves out the time in which the caller ran again further up the stack.
    Cost for_caller{};
};

/// Summed for each caller, callee and line, and in that order.
std::vector<LineCall> calls_by_line(const Profile& profile);

} // namespace opscope::reports
