// Keeps our hook from overflowing a stack that the program has filled with results.
#pragma once

#include "hosts/lua/vm.hpp"

namespace opscope::lua {

/// In slots. Lua 5.1 has no such limit, and 5.5 keeps its own private.
#if LUA_VERSION_NUM == 501
inline constexpr std::size_t largest_stack = SIZE_MAX / 64;
#elif LUA_VERSION_NUM == 505
inline constexpr std::size_t largest_stack = 1'000'000;
#else
inline constexpr std::size_t largest_stack = LUAI_MAXSTACK;
#endif

/// Lua wants `LUA_MINSTACK` free slots to call a hook, and raises "stack overflow" if the stack
/// cannot grow to give them. That can only happen to a stack whose block is at least this large.
inline constexpr std::size_t nearly_full_stack = (largest_stack - 2 * LUA_MINSTACK) * sizeof(Value);

/// Whether a block of `size` bytes may be such a stack, which grows a little more for an error.
constexpr bool may_be_full_stack(std::size_t size) {
    return size >= nearly_full_stack && size <= (largest_stack + 256) * sizeof(Value);
}

/// A C function may return with its results up to the very limit. So this asks for no event at a
/// return, but for one at an op by which they are gone. `mask` is the other events to ask for.
inline void hook_after_results(Fiber& fiber, int mask) {
    // A list of results stays on the stack while functions pass it on, which takes each one op.
    constexpr int ops_to_pass_on = 16;
    const Call& call = *fiber.call;
    const bool has_list = call.is_lua() ? fiber.top > call.top : call.wants_all_results();
    fiber.hook_countdown = has_list ? ops_to_pass_on : 1;
    fiber.hook_mask = mask | LUA_MASKCOUNT;
}

} // namespace opscope::lua
