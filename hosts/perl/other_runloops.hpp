// Other modules' runloops. Where a module asks for Perl's default one, it gets ours. One of its own
// is left to run, and the user is told that we could not see into it.
#pragma once

#include "runcore/session/session.hpp"

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// Our `PL_runops`.
int run_ops(pTHX);

/// Makes the name of Perl's default runloop mean ours, in the libraries loaded so far. Coro
/// sets `PL_runops` to it for each new thread, and runs the thread before any hook is called.
void redirect_default_runloop(Session& session);

void warn_of_runloop(runops_proc_t other, Session& session);

inline void check_runloop(pTHX_ Session& session) {
    if (PL_runops != run_ops) [[unlikely]] {
        warn_of_runloop(PL_runops, session);
    }
}

/// Finds out whether one XS call ran a Perl sub without our runloop. Perl leaves a popped context
/// in its slot, so the slots above the top are cleared before the call and read after it.
class CallbackProbe : Interpreter {
public:
    explicit CallbackProbe(PerlInterpreter* perl) : Interpreter{perl} {}

    void set();
    /// Ops have run that we saw, or may have.
    void cancel() { stack_ = nullptr; }
    void check(Session& session) {
        if (stack_) [[unlikely]] {
            read(session);
        }
    }

private:
    void read(Session& session);

    const PERL_SI* stack_ = nullptr; ///< Null unless the probe is set.
    I32 top_ = 0;
    I32 last_cleared_ = 0;
};

} // namespace opscope::perl
