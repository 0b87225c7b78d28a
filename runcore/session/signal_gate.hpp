// Keeps the program's signal handlers out of our own code.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

namespace opscope {

/// A handler that runs guest code at once would enter the recorder a second time, and one that
/// throws would leave it with its locks held. So a thread closes its gate while it runs our code.
/// A signal that comes meanwhile waits there, and is handled when the gate opens. Unlike blocking
/// signals, this takes no system call, so it can be done around every op.
class SignalGate {
public:
    using Handler = void (*)(int signal, siginfo_t* details, void* context);

    /// For a host's stand-in for a handler: calls `handler` now, or when the gate opens.
    static void pass(Handler handler, int signal, siginfo_t* details, void* context);

    static bool is_open() { return !state_.is_closed; }

    [[gnu::always_inline]] static void close() {
        state_.is_closed = true;
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }

    /// May run handlers, which may longjmp.
    [[gnu::always_inline]] static void open() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        state_.is_closed = false;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (state_.waiting != 0) [[unlikely]] {
            handle_waiting();
        }
    }

private:
    [[gnu::cold]] static void handle_waiting();

    /// Only one thread and its handlers use this, so the fences above are all that it needs.
    struct State {
        bool is_closed;
        std::uint64_t waiting; ///< A bit for each signal.
    };
    [[gnu::tls_model("initial-exec")]] static inline thread_local State state_{};
};

/// Closes the gate for a scope. Declare it first: a handler may longjmp out of its destructor.
class HoldSignals {
public:
    HoldSignals() { SignalGate::close(); }
    HoldSignals(const HoldSignals&) = delete;
    HoldSignals& operator=(const HoldSignals&) = delete;
    ~HoldSignals() {
        if (was_open_) {
            SignalGate::open();
        }
    }

private:
    bool was_open_ = SignalGate::is_open();
};

} // namespace opscope
