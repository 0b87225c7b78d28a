#include "hosts/lua/allocator.hpp"

#include "hosts/lua/check_vm.hpp"
#include "hosts/lua/stack_limit.hpp"
#include "lineinfo/hash.hpp"

#include <utility>

namespace opscope::lua {

Allocator::Allocator(Fiber& main, Listener& listener)
    : main_(main), listener_(listener), extra_space_(extra_space()) {}

void Allocator::install(lua_Alloc entry, const Fibers* sampled) {
    sampled_ = sampled;
    void* data = nullptr;
    original_ = lua_getallocf(main_.state(), &data);
    lua_setallocf(main_.state(), entry, data);
}

void* Allocator::allocate(void* data, void* block, std::size_t old_size, std::size_t size) {
    if (sampled_) {
        sampled_->wait_for_sampler();
    }
    // Only a fiber, a `Proto` or a nearly full stack is of interest. From 5.2, the old size of a
    // new object is its type; in 5.1 only its size tells. The main fiber's block is larger than
    // others'.
    if (old_size == LUA_TTHREAD || old_size == sizeof(Proto) || old_size >= sizeof(Fiber) ||
        size >= (version == 501 ? sizeof(Fiber) : nearly_full_stack) || newborn_) {
        return allocate_slow_path(data, block, old_size, size);
    }
    return original_(data, block, old_size, size);
}

void* Allocator::allocate_slow_path(void* data, void* block, std::size_t old_size,
                                    std::size_t size) {
    const lua_Alloc original = original_; // Closing the state destroys this object.
    // The allocation after a fiber's own is that of its stack.
    if (Fiber* newborn = std::exchange(newborn_, nullptr);
        newborn && newborn->type == LUA_TTHREAD && newborn->global == main_.global) {
        listener_.on_fiber_made(*newborn);
    }
    if (!block &&
        (version == 501 ? size == sizeof(Fiber) + extra_space_ : old_size == LUA_TTHREAD)) {
        block = original(data, block, old_size, size);
        newborn_ = block ? fiber_in(block) : nullptr;
        if (newborn_) {
            // In 5.1 the block may be for anything of that size, and still hold a freed fiber's
            // fields. Only a real fiber has this set again by the next allocation.
            newborn_->global = nullptr;
        }
        return block;
    }
    listener_.look_for_removed_hook();
    if (may_be_full_stack(size) || may_be_full_stack(old_size)) {
        return allocate_full_stack(data, block, old_size, size);
    }
    if (block && size == 0) {
        report_free(block, old_size);
    }
    return original(data, block, old_size, size);
}

void* Allocator::allocate_full_stack(void* data, void* block, std::size_t old_size,
                                     std::size_t size) {
    if (may_be_full_stack(size)) {
        listener_.on_full_stack();
    }
    void* const moved = original_(data, block, old_size, size);
    if (moved || size == 0) {
        full_stacks_ -= may_be_full_stack(old_size) && full_stacks_ > 0 ? 1 : 0;
        full_stacks_ += may_be_full_stack(size) ? 1 : 0;
    }
    if (full_stacks_ == 0) {
        listener_.on_no_full_stack();
    }
    return moved;
}

void Allocator::report_free(void* block, std::size_t size) {
    const auto* proto = static_cast<const Proto*>(block);
    if (word(&main_) - word(block) < size) {
        listener_.on_state_closed();
    } else if (size == sizeof(Proto) && proto->type == Proto::type_tag) {
        listener_.on_code_freed(*proto);
    } else if (size == sizeof(Fiber) + extra_space_ && fiber_in(block)->type == LUA_TTHREAD) {
        listener_.on_fiber_freed(*fiber_in(block));
    }
}

} // namespace opscope::lua
