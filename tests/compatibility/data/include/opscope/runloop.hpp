// The profiling runcore for a VM written in C++: a wrapper to use as its dispatch loop.
#pragma once

#include <opscope/opscope.h>

#include <concepts>

namespace opscope {

template <class Vm, class Op>
concept Runnable = requires(Vm& vm, Op* pc, opscope_site* site) {
    /// Runs one op. Returns the next, or null to end this runloop.
    { vm.dispatch(pc) } -> std::convertible_to<Op*>;
    /// Calls `opscope_locate` for a pc that is new.
    vm.describe(pc, site);
    /// Calls `opscope_enter` or `opscope_unwind` if the frames have changed since it last ran.
    vm.sync();
};

namespace detail { // Not part of the API.

/// `dispatch` may longjmp through here, so nothing in this loop has a destructor.
template <class Steps, class Vm, class Op>
Op* wrap(Steps steps, Vm& vm, Op* pc) {
    for (bool go_on = true; go_on && pc;) {
        steps.begin_op(vm, pc);
        pc = vm.dispatch(pc);
        go_on = steps.end_op();
    }
    return pc;
}

struct LibrarySteps {
    opscope_thread* thread;
    size_t level;

    void begin_op(auto& vm, const void* pc) const {
        vm.sync();
        opscope_step(thread, pc);
    }
    bool end_op() const {
        opscope_step_done(thread, level);
        return true;
    }
};

} // namespace detail

/// Opens a thread whose pcs, of type `Op*`, `vm` describes.
template <class Op, Runnable<Op> Vm>
opscope_thread* open_thread(opscope_session* session, const char* name, Vm& vm) {
    const auto describe = [](void* self, const void* pc, opscope_site* site) {
        static_cast<Vm*>(self)->describe(static_cast<Op*>(const_cast<void*>(pc)), site);
    };
    return opscope_thread_open(session, name, describe, &vm);
}

/// Runs ops from `pc` until `dispatch` returns null. An op may call it again, to any depth.
template <class Op, Runnable<Op> Vm>
[[gnu::noinline]] void runloop(opscope_thread* thread, Vm& vm, Op* pc) {
    const size_t level = opscope_runloop_begin(thread, __builtin_frame_address(0));
    detail::wrap(detail::LibrarySteps{thread, level}, vm, pc);
    opscope_runloop_end(thread, level);
}

} // namespace opscope
