// Shares Lua's one hook with C code that wants it for a moment, as a signal handler does.
#pragma once

#include "hosts/lua/vm.hpp"

#include <atomic>

namespace opscope::lua {

/// A signal handler cannot run Lua code. So it sets a hook for the very next op, and that hook
/// removes itself and does the work. We keep such a hook here, and call it from ours.
class SignalHook {
public:
    /// Keeps the hook, unless it is of another kind or another fiber's is waiting. Then call
    /// `ask_for_event`. These three are safe in a signal handler.
    bool keep(Fiber& fiber, lua_Hook hook, int mask, int period);
    /// Returns whether the fiber had one.
    bool remove(const Fiber& fiber);
    /// Adds the events that the waiting hook wants, if there is one, to those of its fiber.
    void ask_for_event() const;

    bool is_waiting() const { return fiber_ != nullptr; }
    bool is_due(const Fiber& fiber, int event) const;

    /// Calls the hook, which may longjmp. Returns whether it is still set, and so means to stay.
    bool run(Fiber& fiber, lua_Debug* event);
    /// Puts it in the place of ours.
    void install(Fiber& fiber) const { lua_sethook(fiber.state(), hook_, mask_, 1); }

private:
    std::atomic<Fiber*> fiber_{nullptr};
    std::atomic<lua_Hook> hook_{nullptr};
    std::atomic<int> mask_{0};
    std::atomic<bool> changed_{false};
};

/// The bit in a hook's mask that asks for `event`.
constexpr int mask_of(int event) {
    return event == LUA_HOOKTAILCALL ? LUA_MASKCALL : 1 << event;
}

} // namespace opscope::lua
