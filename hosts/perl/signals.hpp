// The signal handlers that Perl runs at once, and not between two ops: those of
// `POSIX::sigaction`, and all of them under PERL_SIGNALS=unsafe.
#pragma once

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// Makes such handlers pass through the `SignalGate`. Threads started later inherit this.
void gate_immediate_signals(pTHX);

} // namespace opscope::perl
