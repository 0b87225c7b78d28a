// What the stubs of a wrapped dispatch table read and write: a graph of the ways from one dispatch
// to the next, and a thread's place in it.
#pragma once

#include "emitters/totals_records.hpp"
#include "runcore/record/frame_stack.hpp"

#include <atomic>
#include <memory>

namespace opscope {

struct Junction;
class Tracker;

/// One way on from a junction, within its frame. It is taken if the VM dispatches `opcode` at `pc`.
struct Step {
    Pc pc = nullptr; ///< Null if the junction has no step yet.
    Junction* to = nullptr;
    std::uint64_t* count = nullptr; ///< In the profile.
    std::uint32_t opcode = 0;
    std::uint32_t ops = 0;         ///< How many ops it counts. Most steps count one.
    std::unique_ptr<Step> other{}; ///< The junction's next step.
};

/// Where a frame is between two dispatches.
struct Junction {
    Step first;
    Pc dispatched = nullptr; ///< Null before a frame's first dispatch.
    Pc op = nullptr;         ///< The op that is running: the last one that was counted.
    Site* site = nullptr;    ///< That op's; null under a plan that counts no ops.

    Step* find(Pc pc, unsigned opcode) {
        Step* step = &first;
        while (step && (step->pc != pc || step->opcode != opcode)) {
            step = step->other.get();
        }
        return step;
    }
};

/// A stub takes a step by itself if `frame` is the VM's, and `at` has a step that fits. Otherwise
/// it calls out to the host.
struct Cursor {
    std::atomic<FrameKey> frame{0}; ///< 0 makes every stub call out, as when there is mail.
    std::atomic<Junction*> at{nullptr};
    totals::Cost* node = nullptr; ///< The cost of the call tree's current node.
    Tracker* tracker = nullptr;

    // For stubs that time ops: see `ThreadClock::lap`.
    Nanoseconds* last_lap = nullptr;
    std::uint64_t clock_scale = 0;
};

inline constinit Cursor no_cursor;

/// The cursor that this thread's stubs use. They find it at a fixed distance from the thread
/// pointer, which is what this model of thread-local storage gives.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Cursor* thread_cursor = &no_cursor;

} // namespace opscope
