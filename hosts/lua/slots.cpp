#include "hosts/lua/slots.hpp"

#include "hosts/lua/hook_profiler.hpp"
#include "runcore/session/process_hooks.hpp"

#include <algorithm>

namespace opscope::lua {

template <std::size_t... slot>
constexpr auto Slots::make_entries(std::index_sequence<slot...> /*slots*/) {
    return std::array{std::pair<lua_Hook, lua_Alloc>{
        [](lua_State* state, lua_Debug* event) {
            static_cast<HookProfiler*>(profilers_[slot])->on_event(state, event);
        },
        [](void* data, void* block, std::size_t old_size, std::size_t size) {
            return profilers_[slot]->allocator_.allocate(data, block, old_size, size);
        }}...};
}

std::pair<lua_Hook, lua_Alloc> Slots::entry(std::size_t slot) {
    static constexpr auto entries = make_entries(std::make_index_sequence<count>());
    return entries[slot];
}

lua_Hook Slots::hook(std::size_t slot) {
    return entry(slot).first;
}

lua_Alloc Slots::allocator(std::size_t slot) {
    return entry(slot).second;
}

template <class Action>
void Slots::for_each(Action action) {
    for (Profiler* profiler : profilers_) {
        if (profiler) {
            action(*profiler);
        }
    }
}

void Slots::before_fork() {
    mutex_.lock();
    for_each([](Profiler& each) { each.before_fork(); });
}

void Slots::after_fork(bool in_child) {
    for_each([](Profiler& each) { each.after_fork(); });
    mutex_.unlock();
    if (in_child) {
        for_each([](Profiler& each) { each.after_fork_in_child(); });
    }
}

void Slots::before_finish() {
    const std::lock_guard lock(mutex_);
    for_each([](Profiler& each) { each.before_finish(); });
}

void Slots::follow_attach(Session& session, bool is_wanted) {
    session.set_attached(is_wanted);
    // A forking thread holds this while it waits for a thread that may be waiting for this one to
    // end. The handler is called again in a moment.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
        return;
    }
    for_each([&](Profiler& each) {
        if (each.is_watched_ ? !session.recording() : is_wanted) {
            each.interrupt();
        }
    });
}

std::size_t Slots::reserve(const Fiber& main) {
    ProcessHooks::set_host({before_fork, after_fork, before_finish});
    const std::lock_guard lock(mutex_);
    auto* const free = std::ranges::find_if(states_, [](const auto& each) { return !each; });
    if (free == states_.end()) {
        throw std::runtime_error("cannot profile more than " + std::to_string(count) +
                                 " Lua states at once");
    }
    *free = main.global;
    return free - states_.begin();
}

void Slots::fill(std::size_t slot, Profiler& profiler) {
    const std::lock_guard lock(mutex_);
    profilers_[slot] = &profiler;
}

void Slots::release(std::size_t slot) {
    const std::lock_guard lock(mutex_);
    states_[slot] = nullptr;
    profilers_[slot] = nullptr;
}

std::size_t Slots::slot_of(const Fiber& fiber) {
    return std::ranges::find_if(states_, [&](const auto& each) { return each == fiber.global; }) -
           states_.begin();
}

Profiler* Slots::find(const Fiber& fiber) {
    const std::size_t slot = slot_of(fiber);
    return slot == count ? nullptr : profilers_[slot];
}

Profiler* Slots::find_and_remember(const Fiber& fiber) {
    const std::size_t slot = slot_of(fiber);
    return slot == count ? nullptr : profilers_[last_found_ = slot];
}

} // namespace opscope::lua
