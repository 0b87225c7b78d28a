// Begins and ends a region when `opscope attach` asks for that.
//
// That needs the GIL, which the session's thread must not wait for: the program may hold the GIL
// while it waits for that thread to end. So each switch is made by a short-lived thread of its own.
#pragma once

#include "runcore/session/attach_point.hpp"

namespace opscope::python {

/// The `AttachHandler`. It does nothing until `allow_attach`.
void follow_attach(Session& session, bool is_wanted);

/// The profiler is ready, or this is a forked child, in which no switch is under way.
void allow_attach();

/// Whether the calling thread is one that makes a switch, and so none of the program's.
bool is_switching_thread();

/// Lets a switch that is under way finish. It needs the GIL, and releases that meanwhile.
void await_switch();

/// The interpreter is about to free its thread states.
void await_switch_at_shutdown();

} // namespace opscope::python
