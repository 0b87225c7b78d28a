#include "hosts/perl/fibers.hpp"

#include "hosts/perl/coro.hpp"

namespace opscope::perl {

void Fibers::park() {
    const bool is_native = PL_op && !is_coro_switch(PL_op) && recorder_.plan().is_on();
    parked_[running_] = {PL_eval_root, is_native ? recorder_.current_pc() : nullptr};
    leave();
}

Pc Fibers::unpark() {
    if (!is_followed()) {
        arrive();
    }
    const auto parked = parked_.extract(running_);
    if (!parked) {
        return nullptr;
    }
    PL_eval_root = parked.mapped().eval_root;
    return parked.mapped().native_op;
}

void Fibers::find() {
    const SV* before = coro_;
    arrive();
    if (const auto parked = parked_.find(running_); parked != parked_.end()) {
        PL_eval_root = parked->second.eval_root; // Its `on_enter` blocks run before our hook.
    } else if (coro_ && coro_ != before) { // A bare `Coro::State` has the hooks, and no thread.
        hook_coro(aTHX_ coro_);
    }
}

void Fibers::leave() {
    end_untimed_op();
    recorder_.leave_fiber();
    running_ = nullptr;
    ++switches_;
}

void Fibers::arrive() {
    if (running_) { // No hook told of the switch, so the recorder still has the last fiber's op.
        recorder_.locate(nullptr);
        leave();
    }
    running_ = PL_mainstack;
    coro_ = current_coro(aTHX);
}

void Fibers::begin_untimed_op() {
    if (!untimed_since_) {
        untimed_since_ = std::chrono::steady_clock::now();
        recorder_.pause();
    }
}

bool Fibers::resume_timing() {
    // The rest of a `sort` or of a tied access is too short to be missed.
    constexpr std::chrono::milliseconds worth_a_warning{10};
    const KeepErrno keep;
    const auto since = std::exchange(untimed_since_, std::nullopt);
    if (since && std::chrono::steady_clock::now() - *since > worth_a_warning) {
        recorder_.session().warn(
            "this format lacks the time that native code, such as an event loop, took after a "
            "Coro thread was resumed inside it: format totals has it");
    }
    recorder_.resume();
    return true;
}

} // namespace opscope::perl
