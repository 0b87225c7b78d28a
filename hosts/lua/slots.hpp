// The table of the states that are being profiled.
#pragma once

#include "hosts/lua/vm.hpp"

#include <array>
#include <atomic>
#include <mutex>

namespace opscope {
class Session;
}

namespace opscope::lua {

class Profiler;

/// Lua passes a hook no pointer of ours, and the allocator's is the program's, which may ask for
/// it. So each state has a slot, whose hook and allocator differ from the others' in a constant.
class Slots {
public:
    /// Gives a free slot to the state of `main`. Throws if there is none.
    static std::size_t reserve(const Fiber& main);
    static void fill(std::size_t slot, Profiler& profiler);
    static void release(std::size_t slot);

    /// The profiler of the fiber's state; null if it has none. Safe in a signal handler.
    static Profiler* find(const Fiber& fiber);

    /// The same, and quick if the calling thread last asked about the same state.
    static Profiler* find_again(const Fiber& fiber) {
        return states_[last_found_].load(std::memory_order_relaxed) == fiber.global
                   ? profilers_[last_found_]
                   : find_and_remember(fiber);
    }

    /// The `AttachHandler`.
    static void follow_attach(Session& session, bool is_wanted);

    /// No fork happens while it is held.
    static std::mutex& mutex() { return mutex_; }

    static lua_Hook hook(std::size_t slot);
    static lua_Alloc allocator(std::size_t slot);

private:
    static constexpr std::size_t count = 256;

    template <std::size_t... slot>
    static constexpr auto make_entries(std::index_sequence<slot...> /*slots*/);
    static std::pair<lua_Hook, lua_Alloc> entry(std::size_t slot);
    template <class Action>
    static void for_each(Action action);
    static std::size_t slot_of(const Fiber& fiber);
    static Profiler* find_and_remember(const Fiber& fiber);
    static void before_fork();
    static void after_fork(bool in_child);
    static void before_finish();

    static inline std::array<std::atomic<const void*>, count> states_{}; ///< Each `Fiber::global`.
    static inline std::array<Profiler*, count> profilers_{};
    static inline std::mutex mutex_;
    // The default model of thread-local storage would cost a call at each use.
    [[gnu::tls_model("initial-exec")]] static inline thread_local std::size_t last_found_ = 0;
};

} // namespace opscope::lua
