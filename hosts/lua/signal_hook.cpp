#include "hosts/lua/signal_hook.hpp"

#include <utility>

namespace opscope::lua {

bool SignalHook::keep(Fiber& fiber, lua_Hook hook, int mask, int period) {
    if ((mask & LUA_MASKCOUNT) == 0 || period != 1 || (is_waiting() && fiber_ != &fiber)) {
        return false;
    }
    hook_ = hook;
    mask_ = mask;
    changed_ = true;
    fiber_ = &fiber;
    return true;
}

bool SignalHook::remove(const Fiber& fiber) {
    if (fiber_ != &fiber) {
        return false;
    }
    changed_ = true;
    fiber_ = nullptr;
    return true;
}

// Not by `lua_sethook`, which would restart the countdown over ops that we have counted ahead. No
// line event is needed, since the op's event comes first.
void SignalHook::ask_for_event() const {
    if (Fiber* fiber = fiber_) {
        const int wanted = mask_ & ~LUA_MASKLINE;
        if (const int mask = fiber->hook_mask; (mask & wanted) != wanted) {
            fiber->hook_mask = mask | wanted;
            fiber->set_traps(SIZE_MAX);
        }
    }
}

bool SignalHook::is_due(const Fiber& fiber, int event) const {
    if (fiber_ != &fiber || (mask_ & mask_of(event)) == 0) {
        return false;
    }
    for (const Call* call = fiber.call->previous(); call; call = call->previous()) {
        if (call->is_hooked()) {
            return false; // Lua would not call a hook inside a hook.
        }
    }
    return true;
}

// Events are turned on meanwhile, so that the Lua code that the hook calls is recorded.
bool SignalHook::run(Fiber& fiber, lua_Debug* event) {
    const int countdown = std::exchange(fiber.hook_countdown, 1);
    changed_ = false;
    fiber.allows_hook = 1;
    hook_.load()(fiber.state(), event);
    fiber.allows_hook = 0;
    fiber.hook_countdown = countdown;
    return !changed_;
}

} // namespace opscope::lua
