// A thread's place in its graph of steps, which the stubs of a wrapped dispatch table move along.
#pragma once

#include "emitters/totals_records.hpp"
#include "runcore/dispatch/step_graph.hpp"
#include "runcore/record/frame_stack.hpp"

#include <atomic>

namespace opscope {

class Mailbox;
class Totals;
class Tracker;

/// A stub takes a step by itself if `frame` is the VM's, and `at` has a step that fits. Otherwise
/// it calls out to the host.
struct Cursor {
    std::atomic<FrameKey> frame{0}; ///< 0 makes every stub call out, as when there is mail.
    std::atomic<Junction*> at{nullptr};
    totals::Cost* node = nullptr; ///< The cost of the call tree's current node.

    // For quick call-outs.
    Tracker* tracker = nullptr;
    Totals* emitter = nullptr;
    Mailbox* mailbox = nullptr;

    // For stubs that time ops: see `ThreadClock::lap`.
    Nanoseconds* last_lap = nullptr;
    totals::NativeRecord* native = nullptr; ///< While the site of `at` is in one.
    std::uint64_t clock_scale = 0;
};

inline constinit Cursor no_cursor;

/// The cursor that this thread's stubs use. They find it at a fixed distance from the thread
/// pointer, which is what this model of thread-local storage gives.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Cursor* thread_cursor = &no_cursor;

} // namespace opscope
