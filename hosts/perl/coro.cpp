#include "runcore/session/signal_gate.hpp"

#include "hosts/perl/coro.hpp"

namespace opscope::perl {
namespace {

using Hook = decltype(CoroHooks::enter);

/// The table that `$Coro::API` points to, as far as we need it. Coro changes `version` when it
/// moves a member, and `revision` when it adds one.
struct CoroApi {
    static constexpr I32 known_version = 7;
    static constexpr I32 first_revision = 2;

    I32 version;
    I32 revision;
    int ready_threads;
    SV* current;
    std::array<void*, 15> unused;
    void (*add_hooks)(pTHX_ SV* thread, Hook enter, void* enter_data, Hook leave, void* leave_data);
};

// Coro works in one interpreter only.
PerlInterpreter* interpreter = nullptr;
const CoroApi* api = nullptr;
Session* session = nullptr;
CoroHooks hooks{};
XSUBADDR_t construct = nullptr;
XSUBADDR_t set_current = nullptr;
XSUBADDR_t trace = nullptr;

XS_INTERNAL(xs_construct) {
    construct(aTHX_ cv);
    if (current_coro(aTHX)) {
        hook_coro(aTHX_ * PL_stack_sp);
    }
}

void hook_current_coro(pTHX) {
    if (SV* thread = current_coro(aTHX)) {
        hook_coro(aTHX_ thread);
    }
}

/// Coro calls this once, with the main thread.
XS_INTERNAL(xs_set_current) {
    set_current(aTHX_ cv);
    hook_current_coro(aTHX);
}

XS_INTERNAL(xs_trace) {
    const SV* const* arguments = PL_stack_base + TOPMARK + 1;
    const bool turns_off = PL_stack_sp > arguments && SvIOK(arguments[1]) && !SvIVX(arguments[1]);
    trace(aTHX_ cv);
    if (!turns_off) {
        const HoldSignals hold;
        session->warn("Coro runs a traced thread in a runloop of its own, so the profile lacks it");
    }
}

void wrap_xs(pTHX_ const char* name, XSUBADDR_t wrapper, XSUBADDR_t& original) {
    if (CV* code = get_cv(name, 0); code && CvISXSUB(code) && CvXSUB(code) != wrapper) {
        original = std::exchange(CvXSUB(code), wrapper);
    }
}

} // namespace

void follow_coro(pTHX_ Session& to_warn, CoroHooks given) {
    SV* address = get_sv("Coro::API", 0);
    const auto* found = address ? INT2PTR(const CoroApi*, SvIV(address)) : nullptr;
    if (!found || found->version != CoroApi::known_version ||
        found->revision < CoroApi::first_revision) {
        to_warn.warn("this version of Coro does not tell us when it switches threads, so one "
                     "thread's time may go to another");
        return;
    }
    interpreter = my_perl;
    api = found;
    session = &to_warn;
    hooks = given;
    wrap_xs(aTHX_ "Coro::State::new", xs_construct, construct);
    wrap_xs(aTHX_ "Coro::_set_current", xs_set_current, set_current);
    wrap_xs(aTHX_ "Coro::State::trace", xs_trace, trace);
    hook_current_coro(aTHX);
}

SV* current_coro(pTHX) {
    SV* thread = my_perl == interpreter && SvROK(api->current) ? SvRV(api->current) : nullptr;
    // It is a plain hash until Coro has made its main thread, and `add_hooks` would crash on that.
    return thread && SvTYPE(thread) == SVt_PVHV && SvMAGIC(thread) ? thread : nullptr;
}

void hook_coro(pTHX_ SV* thread) {
    api->add_hooks(aTHX_ thread, hooks.enter, nullptr, hooks.leave, nullptr);
}

} // namespace opscope::perl
