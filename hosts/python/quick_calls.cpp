#include "runcore/dispatch/quick_call_outs.hpp"
// That header must come first.
#include "hosts/python/quick_calls.hpp"

#include "hosts/python/natives.hpp"
#include "hosts/python/vm.hpp"

namespace opscope::python {
namespace {

template <Plan P>
OPSCOPE_QUICK_CALL_OUT bool enter(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    return Tracker::try_enter<P>(word(caller_of(frame_at(key))), key, pc, opcode) ||
           (PY_MINOR_VERSION >= 15 && is_before_start(frame_at(key), pc));
}

template <Plan P>
OPSCOPE_QUICK_CALL_OUT bool leave(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    return Tracker::try_leave<P>(key, pc, opcode) || is_init_shim(frame_at(key));
}

OPSCOPE_QUICK_CALL_OUT bool call(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    return Tracker::try_call(key, pc, opcode, [key](std::uint16_t slot) {
        return slot == 0 ? 0 : known_native_key(callee_in(frame_at(key), slot));
    });
}

OPSCOPE_QUICK_CALL_OUT bool skip_prologue(Pc pc, FrameKey key, unsigned /*opcode*/,
                                          void* /*state*/) {
    return is_before_start(frame_at(key), pc);
}

} // namespace

QuickCallOut quick_enter(Plan plan) {
    return choose_quick_call_out(plan, []<Plan P>() -> QuickCallOut { return enter<P>; });
}

QuickCallOut quick_leave(Plan plan) {
    return choose_quick_call_out(plan, []<Plan P>() -> QuickCallOut { return leave<P>; });
}

QuickCallOut quick_call(Plan plan) {
    return choose_quick_call(plan, call);
}

QuickCallOut quick_prologue(Plan plan) {
    return choose_quick_call_out(plan, []<Plan>() -> QuickCallOut { return skip_prologue; });
}

} // namespace opscope::python
