#include "runcore/dispatch/quick_call_outs.hpp"
// That header must come first.
#include "hosts/lua/bytecode.hpp"
#include "hosts/lua/natives.hpp"
#include "hosts/lua/quick_calls.hpp"

namespace opscope::lua {
namespace {

const Call& call_at(FrameKey key) {
    return *reinterpret_cast<const Call*>(key); // NOLINT(performance-no-int-to-ptr)
}

/// Whether the Lua code under `call` will return with no further op: see return_hook.hpp.
bool is_callers_last_act(const Call& call) {
    const Call* caller = call.is_fresh() ? lua_call_from(call.previous()) : nullptr;
    return caller && is_any(caller->pc(), returns | tail_call);
}

template <Plan P>
bool try_enter(Pc pc, FrameKey key, unsigned opcode) {
    return Tracker::try_enter<P>(word(lua_call_from(call_at(key).previous())), key, pc,
                                 opcode | not_for_stubs);
}

template <Plan P>
OPSCOPE_QUICK_CALL_OUT bool enter(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    return try_enter<P>(pc, key, opcode);
}

/// For a function whose first op is its return. It is apart, so that others save fewer registers.
template <Plan P>
[[gnu::noinline]] OPSCOPE_QUICK_CALL_OUT bool enter_and_leave(Pc pc, FrameKey key,
                                                              unsigned opcode) {
    const bool has_entered = try_enter<P>(pc, key, opcode);
    if (has_entered) {
        Tracker::leave_quickly<P>();
    }
    return has_entered;
}

template <Plan P>
OPSCOPE_QUICK_CALL_OUT bool leave(Pc pc, FrameKey key, unsigned opcode, void* state) {
    const Call& call = call_at(key);
    if (static_cast<const Fiber*>(state)->must_close(call) || is_callers_last_act(call)) {
        return false;
    }
    return Tracker::try_leave<P>(key, pc, opcode) || enter_and_leave<P>(pc, key, opcode);
}

template <Plan P>
OPSCOPE_QUICK_CALL_OUT bool replace(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    const Call& call = call_at(key);
    return callee_of(call, static_cast<const Instruction*>(pc) - 1).is_lua_function() &&
           Tracker::try_leave<P>(key, pc, opcode);
}

OPSCOPE_QUICK_CALL_OUT bool make_call(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    return Tracker::try_call(key, pc, opcode, [&](std::uint16_t /*operand*/) {
        return native_key(callee_of(call_at(key), static_cast<const Instruction*>(pc) - 1));
    });
}

} // namespace

QuickCallOut quick_enter(Plan plan) {
    return choose_quick_call_out(plan, []<Plan P>() -> QuickCallOut { return enter<P>; });
}

QuickCallOut quick_return(Plan plan) {
    return choose_quick_call_out(plan, []<Plan P>() -> QuickCallOut { return leave<P>; });
}

QuickCallOut quick_call(Plan plan) {
    return choose_quick_call(plan, make_call);
}

QuickCallOut quick_tail_call(Plan plan) {
    return choose_quick_call_out(plan, []<Plan P>() -> QuickCallOut { return replace<P>; });
}

} // namespace opscope::lua
