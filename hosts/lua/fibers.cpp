#include "hosts/lua/fibers.hpp"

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

/// Lua 5.4 looks for a hook between calls only in an activation that is marked. The caller is
/// marked too, in case the top one is already on its way out.
void set_traps([[maybe_unused]] Call* call) {
#if LUA_VERSION_NUM == 504
    for (int count = 0; count < 2 && call; ++count, call = call->previous) {
        if (call->is_lua()) {
            call->trap = 1;
        }
    }
#endif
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
}

// `lua_sethook` is safe in a signal handler but not here: it walks activations that may be freed.
void Fibers::interrupt(Fiber& fiber) {
    if (const Call* call = fiber.call; fiber.status == LUA_OK && call->is_lua()) {
        glimpse_.call = call;
        glimpse_.next_pc = call->next_pc;
    }
    fiber.hook_mask = mask_;
    if (is_5_4 && fiber.is_active()) {
        // A C function in a coroutine keeps its error handler where the trap is. Once the mask is
        // seen none can begin, but one may just have.
        if (&fiber != &main_) {
            let_stores_drain();
        }
        set_traps(fiber.call);
    }
}

void Fibers::interrupt() {
    if (locked_.exchange(true)) {
        return; // The sample stays due until the next tick.
    }
    const std::lock_guard guard(*this, std::adopt_lock);
    glimpse_ = {.outside_lua = true};
    // An active fiber may yet miss its trap, so it stays for the next time.
    std::vector<Fiber*> staying;
    for (Fiber* fiber : disarmed_) {
        if (!is_taken(*fiber)) {
            interrupt(*fiber);
        }
        const bool active = fiber->is_active();
        glimpse_.outside_lua = glimpse_.outside_lua && !active;
        if (active || is_taken(*fiber)) {
            staying.push_back(fiber);
        }
    }
    if (staying.size() < disarmed_.size()) {
        disarmed_ = {staying.begin(), staying.end()};
    }
}

Fibers::Glimpse Fibers::take_glimpse() {
    const std::lock_guard guard(*this);
    return std::exchange(glimpse_, {});
}

std::vector<Fiber*> resume_chain(Fiber& main, Fiber& running) {
    std::vector<Fiber*> chain;
    for (Fiber* fiber = &main; fiber && fiber != &running && std::ranges::count(chain, fiber) == 0;
         fiber = resumed_by(*fiber)) {
        chain.push_back(fiber);
    }
    chain.push_back(&running);
    return chain;
}

} // namespace opscope::lua
