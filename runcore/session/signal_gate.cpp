#include "runcore/session/signal_gate.hpp"

#include <unistd.h>

#include <array>
#include <bit>
#include <optional>

namespace opscope {
namespace {

constexpr int last_signal = 64;

struct WaitingSignal {
    SignalGate::Handler handler;
    std::optional<siginfo_t> details;
    sigset_t mask; ///< What the kernel blocked for the handler.
    pid_t process; ///< A forked child does not inherit its parent's signals.
};

/// A signal that comes again while it waits is handled once, as when it is blocked.
std::array<WaitingSignal, last_signal> waiting_signals;

/// The instruction that caused one of these would only cause it again.
bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

} // namespace

void SignalGate::pass(Handler handler, int signal, siginfo_t* details, void* context) {
    if (is_open() || is_fault(signal) || signal > last_signal) {
        handler(signal, details, context);
        return;
    }
    const auto index = static_cast<std::size_t>(signal - 1);
    WaitingSignal& waiting = waiting_signals[index];
    waiting = {handler, details ? std::optional(*details) : std::nullopt, {}, getpid()};
    pthread_sigmask(SIG_BLOCK, nullptr, &waiting.mask);
    std::atomic_ref(state_.waiting) |= std::uint64_t{1} << index;
}

// Raising the signal again would not do: `SA_RESETHAND` has removed the handler by now.
void SignalGate::handle_waiting() {
    const std::atomic_ref bits(state_.waiting);
    for (std::uint64_t seen = bits; seen != 0; seen = bits) {
        // The gate is open, so a new signal's handler may come here too and take this one.
        if (!bits.compare_exchange_strong(seen, seen & (seen - 1))) {
            continue;
        }
        const int index = std::countr_zero(seen);
        WaitingSignal waiting = waiting_signals[static_cast<std::size_t>(index)];
        if (waiting.process == getpid()) {
            sigset_t before;
            pthread_sigmask(SIG_BLOCK, &waiting.mask, &before);
            waiting.handler(index + 1, waiting.details ? &*waiting.details : nullptr, nullptr);
            pthread_sigmask(SIG_SETMASK, &before, nullptr);
        }
    }
}

} // namespace opscope
