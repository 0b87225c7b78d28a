#include "hosts/lua/profiler.hpp"

#include "runcore/session.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>

namespace opscope::lua {

/// Lua passes a hook no pointer of ours, and the allocator's is the program's, which may ask for
/// it. So each state has a hook and an allocator of its own, which differ in a constant.
struct Slots {
    static constexpr std::size_t count = 256;

    static inline std::array<Profiler*, count> profilers{};
    static inline std::mutex mutex;
    static inline std::size_t started = 0;

    template <std::size_t... slot>
    static constexpr auto make_entries(std::index_sequence<slot...> /*slots*/) {
        return std::array{std::pair<lua_Hook, lua_Alloc>{
            [](lua_State* state, lua_Debug* event) {
                profilers[slot]->handler_(state, event, *profilers[slot]);
            },
            [](void* data, void* block, std::size_t old_size, std::size_t size) {
                return profilers[slot]->allocate(data, block, old_size, size);
            }}...};
    }

    static std::pair<lua_Hook, lua_Alloc> entry(std::size_t slot) {
        static constexpr auto entries = make_entries(std::make_index_sequence<count>());
        return entries[slot];
    }

    template <class Action>
    static void for_each(Action action) {
        for (Profiler* profiler : profilers) {
            if (profiler) {
                action(*profiler);
            }
        }
    }

    static void at_exit() {
        const std::lock_guard lock(mutex);
        for_each([](Profiler& each) { each.check_hook(); });
    }

    static void before_fork() {
        mutex.lock();
        for_each([](Profiler& each) { each.fibers_.lock(); });
    }

    static void after_fork() {
        for_each([](Profiler& each) { each.fibers_.unlock(); });
        mutex.unlock();
    }

    /// The child has no sampler until its recorder has polled, which takes an event.
    static void after_fork_in_child() {
        after_fork();
        for_each([](Profiler& each) {
            if (each.started_) {
                each.fibers_.arm_all();
            }
        });
    }
};

namespace {

int mask_for(Mode mode) {
    return (mode == Mode::calls ? 0 : LUA_MASKCOUNT) |
           (counts_ops(mode) ? 0 : LUA_MASKCALL | LUA_MASKRET);
}

Fiber* fiber_in(void* block) {
    return reinterpret_cast<Fiber*>(static_cast<char*>(block) + LUA_EXTRASPACE);
}

} // namespace

Profiler* Profiler::of(const Fiber& main) {
    const std::lock_guard lock(Slots::mutex);
    const auto found = std::ranges::find_if(Slots::profilers, [&](const Profiler* each) {
        return each && &each->fibers_.main() == &main;
    });
    return found == Slots::profilers.end() ? nullptr : *found;
}

Profiler& Profiler::create(Session& session, const Handles& handles) {
    // After the session's own handlers were registered, so that these run first.
    static std::once_flag once;
    std::call_once(once, [] {
        std::atexit(Slots::at_exit);
        pthread_atfork(Slots::before_fork, Slots::after_fork, Slots::after_fork_in_child);
    });
    const std::lock_guard lock(Slots::mutex);
    const auto free = std::ranges::find(Slots::profilers, nullptr);
    if (free == Slots::profilers.end()) {
        throw std::runtime_error("cannot profile more than " + std::to_string(Slots::count) +
                                 " Lua states at once");
    }
    return *(*free = new Profiler(session, handles, free - Slots::profilers.begin()));
}

Profiler::Profiler(Session& session, const Handles& handles, std::size_t slot)
    : recorder_(
          session.open_thread(*this, slot == 0 ? "main" : "state " + std::to_string(slot + 1))),
      handler_(handler_for(gear_for(session.settings()))), functions_(recorder_),
      tracer_(recorder_, functions_, *handles.main, handles.yield),
      fibers_(*handles.main, handles.newest, Slots::entry(slot).first,
              mask_for(session.settings().mode)),
      samples_(recorder_, functions_, *handles.main), slot_(slot),
      samples_only_(session.settings().mode == Mode::sample) {
    if (is_5_4 && samples_only_) {
        session.note("coarse_samples", "yes");
    }
    void* data = nullptr;
    allocator_ = lua_getallocf(handles.main->state(), &data);
    lua_setallocf(handles.main->state(), Slots::entry(slot).second, data);
    recorder_.block();
}

Profiler::~Profiler() {
    stop();
    recorder_.session().close_thread(recorder_);
    const std::lock_guard lock(Slots::mutex);
    Slots::profilers[slot_] = nullptr;
}

void Profiler::start() {
    if (std::exchange(started_, true)) {
        return;
    }
    awaited_ = nullptr;
    recorder_.session().adopt_thread(recorder_);
    {
        const std::lock_guard lock(Slots::mutex);
        ++Slots::started;
        recorder_.session().set_recording(true);
    }
    fibers_.arm(fibers_.main()); // It may have been armed only for `awaited_`.
    if (!fibers_.arm_all()) {
        warn_of_lost_hook();
    }
    recorder_.unblock();
    recorder_.poll();
}

void Profiler::start_after(const Call& call) {
    if (!started_ && fibers_.arm(fibers_.main())) {
        awaited_ = &call;
        fibers_.main().hook_mask = LUA_MASKRET;
    }
}

// Each fiber drops its hook when it next runs.
void Profiler::stop() {
    if (!started_) {
        return;
    }
    check_hook();
    started_ = false;
    tracer_.unwind_to(0);
    recorder_.unwind_to(0);
    {
        const std::lock_guard lock(Slots::mutex);
        if (--Slots::started == 0) {
            recorder_.session().set_recording(false);
        }
    }
    recorder_.block();
}

void Profiler::warn_of_lost_hook() {
    recorder_.session().warn(
        "Lua has one hook, and the program set its own (debug.sethook and the interpreter's Ctrl-C "
        "handler do): code that ran without ours is missing from the profile");
}

void Profiler::check_hook() {
    if (started_ && fibers_.is_taken(fibers_.main())) {
        warn_of_lost_hook();
    }
}

void Profiler::release_hook(Fiber& fiber) {
    fibers_.forget(fiber); // So the sampler leaves it alone.
    fibers_.arm(fiber);    // In case the change fails with an error.
}

void Profiler::reclaim_hook(Fiber& fiber) {
    if (!fibers_.arm(fiber)) {
        fibers_.disarm(fiber);
        if (started_) {
            warn_of_lost_hook();
            tracer_.leave(fiber);
        }
    } else if (awaited_ && &fiber == &fibers_.main()) {
        fiber.hook_mask = LUA_MASKRET;
    }
}

void Profiler::describe(Pc pc, SiteInfo& site) {
    const Proto& proto = samples_only_ ? samples_.current() : tracer_.current();
    describe_op(proto, static_cast<const Instruction*>(pc), site);
}

// In the other modes, the next event brings the frames up to date.
void Profiler::rebuild_frames(Pc /*sampled*/) {
    if (sampled_fiber_ && recorder_.gear() == Gear::sample) {
        samples_.rebuild_frames(*sampled_fiber_, sampled_event_, fibers_.take_glimpse());
    } else if (samples_only_) {
        recorder_.unwind_to(0);
    }
}

template <Gear G>
void Profiler::on_op(lua_State* state, lua_Debug* event, Profiler& self) {
    Fiber& fiber = fiber_of(state);
    if (self.recorder_.is_quiet_in<G>() && (G == Gear::count || event->event == LUA_HOOKCOUNT))
        [[likely]] {
        // No op is usual while this state is stopped, since it has no frames then.
        if (self.tracer_.is_usual<G>(fiber)) [[likely]] {
            return self.tracer_.run_usual<G>(fiber);
        }
        if (self.started_) {
            return self.tracer_.on_op<G>(fiber);
        }
    }
    self.on_other_event(fiber, event->event);
}

void Profiler::on_call_or_return(lua_State* state, lua_Debug* event, Profiler& self) {
    if (self.started_ && self.recorder_.is_quiet_in<Gear::calls>()) [[likely]] {
        return self.tracer_.on_call_or_return(fiber_of(state), event->event);
    }
    self.on_other_event(fiber_of(state), event->event);
}

Profiler::Handler Profiler::handler_for(Gear gear) {
    return for_hooks_in(gear, [](auto known) -> Handler {
        if constexpr (counts_ops(known)) {
            return on_op<known>;
        } else {
            return on_call_or_return;
        }
    });
}

void Profiler::on_other_event(Fiber& fiber, int event) {
    if (!started_) [[unlikely]] {
        if (!awaited_ || &fiber != &fibers_.main()) {
            fibers_.disarm(fiber);
        } else if (fiber.call == awaited_) {
            start();
        }
        return;
    }
    if (samples_only_) {
        return on_sample_event(fiber, event);
    }
    recorder_.poll();
    const Gear gear = recorder_.gear();
    if (gear == Gear::off) { // The profile has ended, or this process has none.
        fibers_.disarm(fiber);
    } else if (gear == Gear::calls) {
        tracer_.on_call_or_return(fiber, event);
    } else if (event == LUA_HOOKRET) {
        tracer_.on_return_to_c(fiber);
    } else if (gear == Gear::stream) {
        tracer_.on_op<Gear::stream>(fiber);
    } else if (gear == Gear::timed) {
        tracer_.on_op<Gear::timed>(fiber);
    } else {
        tracer_.on_op<Gear::count>(fiber);
    }
}

void Profiler::on_sample_event(Fiber& fiber, int event) {
    fibers_.wait_for_sampler();
    sampled_fiber_ = &fiber;
    sampled_event_ = event;
    recorder_.poll();
    sampled_fiber_ = nullptr;
    if (samples_.learn(fiber, event)) {
        fiber.hook_mask = LUA_MASKCALL;
    } else {
        fibers_.disarm(fiber);
    }
}

void* Profiler::allocate(void* data, void* block, std::size_t old_size, std::size_t size) {
    fibers_.wait_for_sampler();
    // For a new object, the old size is its type. The main fiber's block is larger than others'.
    if (old_size == LUA_TTHREAD || old_size == sizeof(Proto) || old_size >= sizeof(Fiber) ||
        newborn_) {
        return allocate_with_care(data, block, old_size, size);
    }
    return allocator_(data, block, old_size, size);
}

void* Profiler::allocate_with_care(void* data, void* block, std::size_t old_size,
                                   std::size_t size) {
    const lua_Alloc allocator = allocator_;
    if (Fiber* newborn = std::exchange(newborn_, nullptr)) {
        fibers_.arm(*newborn); // The allocation after its own is that of its stack.
    }
    if (!block && old_size == LUA_TTHREAD) {
        block = allocator(data, block, old_size, size);
        newborn_ = block ? fiber_in(block) : nullptr;
        return block;
    }
    if (block && size == 0) {
        const auto* proto = static_cast<const Proto*>(block);
        if (fiber_in(block) == &fibers_.main()) {
            delete this;
        } else if (old_size == sizeof(Proto) && proto->type == Proto::type_tag) {
            functions_.forget(proto);
        } else if (old_size == sizeof(Fiber) + LUA_EXTRASPACE &&
                   fiber_in(block)->type == LUA_TTHREAD) {
            tracer_.leave(*fiber_in(block));
            fibers_.forget(*fiber_in(block));
        }
    }
    return allocator(data, block, old_size, size);
}

} // namespace opscope::lua
