// Lets the dispatch wrapper see a return that no op makes. A function that ends with a tail call of
// C returns as that does, and if C called it, no op may follow for long.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

// A signal handler may set a hook at any moment, and that must stay.

/// Does nothing if the program has a hook of its own there.
inline void set_return_hook(Fiber& fiber, lua_Hook hook) {
    if (!fiber.hook && __sync_bool_compare_and_swap(&fiber.hook, nullptr, hook)) {
        __sync_bool_compare_and_swap(&fiber.hook_mask, 0, LUA_MASKRET);
    }
}

inline void remove_return_hook(Fiber& fiber, lua_Hook hook) {
    if (fiber.hook == hook) {
        __sync_bool_compare_and_swap(&fiber.hook_mask, LUA_MASKRET, 0);
        __sync_bool_compare_and_swap(&fiber.hook, hook, nullptr);
    }
}

} // namespace opscope::lua
