// Has Coro tell us when it switches threads. Coro is not needed to build or to run.
#pragma once

#include "runcore/session/session.hpp"

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// Coro calls `leave` before it unloads a thread's stacks, and `enter` after it has loaded them.
/// A thread's first start has no `enter`, and either may be called twice in a row.
struct CoroHooks {
    void (*enter)(pTHX_ void*);
    void (*leave)(pTHX_ void*);
};

/// Call once Coro's library has booted. The main thread and each bare `Coro::State` get the hooks.
void follow_coro(pTHX_ Session& to_warn, CoroHooks given);

/// Coro's running thread; null without Coro.
SV* current_coro(pTHX);

/// Gives the hooks to a thread. Coro makes most threads in C, so this waits until they first run.
void hook_coro(pTHX_ SV* thread);

/// Whether `op` is a call of `cede` or its like, which ends as soon as its thread is resumed. Coro
/// gives these ops a function of its own.
inline bool is_coro_switch(const OP* op) {
    return op->op_type == OP_ENTERSUB && op->op_ppaddr != PL_ppaddr[OP_ENTERSUB];
}

} // namespace opscope::perl
