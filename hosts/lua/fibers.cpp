#include "hosts/lua/fibers.hpp"

#include "hosts/lua/stack_limit.hpp"
#include "lineinfo/hash.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <mutex>

namespace opscope::lua {
namespace {

/// Lets the stores that the VM's thread made before it could see ours reach this thread.
void let_stores_drain() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(1);
    while (std::chrono::steady_clock::now() < until) {
    }
}

/// The coroutine that `coroutine.resume`, or a function from `coroutine.wrap`, is running.
Fiber* resumed_by(const Fiber& fiber) {
    const Call& call = *fiber.call;
    if (!fiber.is_active() || call.is_lua()) {
        return nullptr;
    }
    const bool wrapped = call.function->is_c_closure() && call.closure().upvalue_count > 0;
    const Value* value = wrapped ? &call.closure().first_upvalue : call.function + 1;
    if ((!wrapped && value >= fiber.top) || !value->is(LUA_TTHREAD)) {
        return nullptr;
    }
    auto* resumed = static_cast<Fiber*>(const_cast<void*>(value->pointer));
    return resumed->is_active() ? resumed : nullptr;
}

} // namespace

std::size_t Fibers::AddressHash::operator()(const Fiber* fiber) const {
    return (word(fiber) * hash_multiplier) >> 32;
}

Fibers::Fibers(Fiber& main, const Object* newest, lua_Hook hook, int mask)
    : main_(main), hook_(hook), mask_(mask) {
    disarmed_.insert(&main);
    for (const Object* object = newest; object; object = object->next_object) {
        if (object->type == LUA_TTHREAD) {
            disarmed_.insert(reinterpret_cast<Fiber*>(const_cast<Object*>(object)));
        }
    }
}

void Fibers::wait() const {
    while (locked_.load(std::memory_order_acquire)) {
        sched_yield();
    }
}

void Fibers::lock() {
    while (locked_.exchange(true)) {
        wait();
    }
}

bool Fibers::arm(Fiber& fiber) {
    if (fiber.hook && is_taken(fiber)) {
        return false;
    }
    if (fiber.call) {
        lua_sethook(fiber.state(), hook_, mask_, 1);
    } else { // It is still being made, which `lua_sethook` does not expect.
        fiber.hook = hook_;
        fiber.hook_period = fiber.hook_countdown = 1;
        fiber.hook_mask = mask_;
    }
    return true;
}

bool Fibers::arm_all() {
    const std::lock_guard guard(*this);
    std::vector<Fiber*> taken;
    for (Fiber* fiber : disarmed_) {
        if (!arm(*fiber)) {
            taken.push_back(fiber);
        }
    }
    disarmed_ = {taken.begin(), taken.end()};
    return taken.empty();
}

// The hook and its period stay, so that to arm the fiber again takes one store.
void Fibers::disarm(Fiber& fiber) {
    const std::lock_guard guard(*this);
    if (!is_taken(fiber)) {
        fiber.hook_mask = 0;
    }
    disarmed_.insert(&fiber);
}

void Fibers::forget(Fiber& fiber) {
    const std::lock_guard guard(*this);
    disarmed_.erase(&fiber);
    std::erase(position_.active, &fiber);
}

void Fibers::set_near_stack_limit(bool near) {
    const std::lock_guard guard(*this);
    near_stack_limit_ = near;
    for (Fiber* fiber : position_.active) {
        if (near && !is_taken(*fiber) && fiber->hook_mask != 0) {
            hook_after_results(*fiber, 0);
        }
    }
}

// `lua_sethook` is safe in a signal handler but not here: it walks activations that may be freed.
void Fibers::interrupt(Fiber& fiber) {
    const Call* call = fiber.call;
#if LUA_VERSION_NUM == 501
    if (fiber.is_active()) { // Its calls may be moving, so they are not looked into.
        position_.call = call;
        position_.next_pc = fiber.next_pc;
    }
#else
    if (near_stack_limit_ && !call->is_lua() && call->previous()) {
        call = call->previous(); // The hook will find the caller.
    }
    if (fiber.status == LUA_OK && call->is_lua()) {
        position_.call = call;
        position_.next_pc = call->next_pc;
    }
#endif
    if (near_stack_limit_ && fiber.is_active()) {
        hook_after_results(fiber, 0);
    } else {
        fiber.hook_mask = mask_;
    }
    if (has_new_vm && fiber.is_active()) {
        // A C function in a coroutine keeps its error handler where the trap is. Once the mask is
        // seen none can begin, but one may just have.
        if (&fiber != &main_) {
            let_stores_drain();
        }
        fiber.set_traps(2); // The top activation may already be on its way out.
    }
}

void Fibers::interrupt() {
    if (locked_.exchange(true)) {
        return; // The sample stays due until the next tick.
    }
    const std::lock_guard guard(*this, std::adopt_lock);
    position_ = {};
    position_.is_known = true;
    // An active fiber may yet miss its trap, so it stays for the next time.
    std::vector<Fiber*> staying;
    for (Fiber* fiber : disarmed_) {
        if (!is_taken(*fiber)) {
            interrupt(*fiber);
        }
        const bool active = fiber->is_active();
        if (active) {
            position_.active.push_back(fiber);
        }
        if (active || is_taken(*fiber)) {
            staying.push_back(fiber);
        }
    }
    if (staying.size() < disarmed_.size()) {
        disarmed_ = {staying.begin(), staying.end()};
    }
}

Fibers::Position Fibers::take_position() {
    const std::lock_guard guard(*this);
    Position position = position_;
    position_.is_known = false;
    position_.call = nullptr;
    return position;
}

std::vector<Fiber*> resume_chain(Fiber& main, Fiber& running, std::vector<Fiber*> others) {
    std::vector<Fiber*> chain;
    for (Fiber* fiber = &main; fiber && fiber != &running && std::ranges::count(chain, fiber) == 0;
         fiber = resumed_by(*fiber)) {
        chain.push_back(fiber);
    }
    std::ranges::stable_sort(others, {}, [](const Fiber* each) { return each->c_calls & 0xffff; });
    for (Fiber* other : others) {
        if (&running != &main && other != &running && other->is_active() &&
            std::ranges::count(chain, other) == 0) {
            chain.push_back(other);
        }
    }
    chain.push_back(&running);
    return chain;
}

} // namespace opscope::lua
