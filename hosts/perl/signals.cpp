#include "runcore/session/signal_gate.hpp"

#include "hosts/perl/signals.hpp"

namespace opscope::perl {
namespace {

/// Perl has a pointer to a handler for each of these.
enum class Use { sigaction, sigaction_with_details, unsafe_signals };

template <Use U>
void stand_in_for(Sighandler1_t& pointer) {
    static const Sighandler1_t original = pointer;
    pointer = [](int signal) {
        SignalGate::pass([](int passed, siginfo_t*, void*) { original(passed); }, signal, nullptr,
                         nullptr);
    };
}

template <Use U>
void stand_in_for(Sighandler3_t& pointer) {
    static const Sighandler3_t original = pointer;
    pointer = [](int signal, siginfo_t* details, void* context) {
        SignalGate::pass(original, signal, details, context);
    };
}

} // namespace

void gate_immediate_signals(pTHX) {
    stand_in_for<Use::sigaction>(PL_sighandler1p);
    stand_in_for<Use::sigaction_with_details>(PL_sighandler3p);
    if ((PL_signals & PERL_SIGNALS_UNSAFE_FLAG) != 0) {
        stand_in_for<Use::unsafe_signals>(PL_sighandlerp);
    }
}

} // namespace opscope::perl
