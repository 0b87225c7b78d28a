// Stands between a Lua state and its allocator. That is the only way to learn that a coroutine has
// been made, that code, a coroutine or the state is gone, or that a stack is nearly full.
#pragma once

#include "hosts/lua/fibers.hpp"

namespace opscope::lua {

class Allocator {
public:
    class Listener {
    public:
        /// Is called from time to time, for as long as the program allocates.
        virtual void look_for_removed_hook() {}
        virtual void on_fiber_made(Fiber& /*fiber*/) {}
        /// A block that may be a full stack is about to be allocated.
        virtual void on_full_stack() = 0;
        virtual void on_no_full_stack() {}

        /// These come just before the block is freed. The last may destroy the allocator.
        virtual void on_code_freed(const Proto& proto) = 0;
        virtual void on_fiber_freed(Fiber& fiber) = 0;
        virtual void on_state_closed() = 0;

    protected:
        ~Listener() = default;
    };

    Allocator(Fiber& main, Listener& listener);

    /// Makes the state call `entry`, which must lead to `allocate`. `sampled` is null
    /// unless the sampler's thread may read the state's memory.
    void install(lua_Alloc entry, const Fibers* sampled);

    [[gnu::noinline]] void* allocate(void* data, void* block, std::size_t old_size,
                                     std::size_t size);

    /// Whether any live block may be a full stack: see stack_limit.hpp.
    bool has_full_stack() const { return full_stacks_ > 0; }

private:
    [[gnu::noinline]] void* allocate_slow_path(void* data, void* block, std::size_t old_size,
                                               std::size_t size);
    void* allocate_full_stack(void* data, void* block, std::size_t old_size, std::size_t size);
    void report_free(void* block, std::size_t size);
    Fiber* fiber_in(void* block) const {
        return reinterpret_cast<Fiber*>(static_cast<char*>(block) + extra_space_);
    }

    const Fibers* sampled_ = nullptr;
    Fiber& main_;
    Listener& listener_;
    lua_Alloc original_ = nullptr;
    Fiber* newborn_ = nullptr; ///< Allocated, but not set up yet.
    std::size_t full_stacks_ = 0;
    std::size_t extra_space_;
};

} // namespace opscope::lua
