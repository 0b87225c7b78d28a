#include "hosts/lua/hook_profiler.hpp"

#include "hosts/lua/stack_limit.hpp"
#include "runcore/session/session.hpp"

namespace opscope::lua {
namespace {

int mask_for(Mode mode) {
    return (mode == Mode::calls ? 0 : LUA_MASKCOUNT) |
           (counts_ops(mode) ? 0 : LUA_MASKCALL | LUA_MASKRET);
}

std::size_t depth_of(const Call& call) {
    std::size_t depth = 0;
    for (const Call* each = call.previous(); each; each = each->previous()) {
        ++depth;
    }
    return depth;
}

} // namespace

HookProfiler::HookProfiler(Session& session, const Handles& handles, std::size_t slot)
    : Profiler(session, handles, slot), usual_handler_(handler_for(session.plan())),
      handler_(usual_handler_), tracer_(recorder_, functions_, *handles.main, handles.yield),
      fibers_(*handles.main, handles.newest, Slots::hook(slot), mask_for(session.settings().mode)),
      stack_reader_(recorder_, functions_, *handles.main), mode_(session.settings().mode) {
    if (has_new_vm && mode_ == Mode::sample) {
        session.note("coarse_samples", "yes");
    }
    recorder_.block();
    allocator_.install(Slots::allocator(slot), &fibers_);
    if (session.awaits_attach()) {
        fibers_.arm_all(); // `interrupt` reaches only a fiber that has had our hook.
    }
}

void HookProfiler::begin_watching() {
    awaited_ = 0;
    fibers_.arm(fibers_.main()); // It may have been armed only for `awaited_`.
    if (!fibers_.arm_all()) {
        warn_of_lost_hook();
    }
}

void HookProfiler::start_after(const Call& call) {
    if (!is_watched_ && fibers_.arm(fibers_.main())) {
        awaited_ = depth_of(call);
        fibers_.main().hook_mask = LUA_MASKRET;
    }
}

// The child has no sampler until its recorder has polled, which takes an event.
void HookProfiler::after_fork_in_child() {
    if (is_watched_) {
        recorder_.session().guard([this] { fibers_.arm_all(); });
    }
}

void HookProfiler::warn_of_lost_hook() {
    recorder_.session().warn(
        "Lua has one hook, and the program set its own (by debug.sethook, by lua_sethook or at "
        "Ctrl-C): code that ran without ours is missing from the profile");
}

void HookProfiler::check_hook() {
    if (is_watched_ && (hook_was_lost_ || fibers_.is_taken(fibers_.main()))) {
        warn_of_lost_hook();
    }
}

void HookProfiler::release_hook(Fiber& fiber) {
    signal_hook_.remove(fiber);
    fibers_.forget(fiber); // So the sampler leaves it alone.
    fibers_.arm(fiber);    // In case the change fails with an error.
}

void HookProfiler::reclaim_hook(Fiber& fiber) {
    if (!fibers_.arm(fiber)) {
        recorder_.guard([&] {
            fibers_.disarm(fiber);
            if (is_watched_) {
                warn_of_lost_hook();
                tracer_.forget(fiber);
            }
        });
    } else if (awaited_ != 0 && &fiber == &fibers_.main()) {
        fiber.hook_mask = LUA_MASKRET;
    }
}

void HookProfiler::set_hook_for_program(Fiber& fiber, lua_Hook hook, int mask, int period) {
    const bool removes = !hook || mask == 0 || is_ours(hook);
    const bool has_ours = !fibers_.is_taken(fiber);
    if (has_ours && !removes && signal_hook_.keep(fiber, hook, mask, period)) {
        handler_ = on_event_slow_path;
        return signal_hook_.ask_for_event();
    }
    if (signal_hook_.remove(fiber) && has_ours) {
        fibers_.reset_mask(fiber);
    }
    if (has_ours && removes) {
        return;
    }
    hook_was_lost_ = true;
    handler_ = on_event_slow_path;
    lua_sethook(fiber.state(), removes ? nullptr : hook, mask, period);
    fibers_.arm(fiber);
}

void HookProfiler::request_poll() {
    prepare_to_throw();
    recorder_.session().guard([this] { fibers_.interrupt(); });
}

void HookProfiler::describe(Pc pc, SiteInfo& site) {
    const Proto& proto = mode_ == Mode::sample ? stack_reader_.current() : tracer_.current();
    describe_op(proto, static_cast<const Instruction*>(pc), site);
}

// In the other modes, the next event brings the frames up to date.
void HookProfiler::rebuild_frames(Pc /*sampled*/) {
    if (sampled_fiber_ && recorder_.plan().only_samples()) {
        stack_reader_.rebuild_frames(*sampled_fiber_, sampled_event_, fibers_.take_position());
    } else if (mode_ == Mode::sample) {
        recorder_.unwind_to(0);
    }
}

template <Plan P>
void HookProfiler::on_op(lua_State* state, lua_Debug* event, HookProfiler& self) try {
    Fiber& fiber = fiber_of(state);
    if (self.recorder_.is_quiet_in<P>() && (P.only_counts() || event->event == LUA_HOOKCOUNT))
        [[likely]] {
        // No op is usual while this state is stopped, since it has no frames then.
        if (self.tracer_.is_usual<P>(fiber)) [[likely]] {
            return self.tracer_.run_usual<P>(fiber);
        }
        if (self.is_watched_) {
            return self.tracer_.on_op<P>(fiber);
        }
    }
    self.on_other_event(fiber, event->event);
} catch (const std::bad_alloc&) {
    self.recorder_.give_up_for_lack_of_memory();
}

template <Plan P>
void HookProfiler::on_call_or_return(lua_State* state, lua_Debug* event, HookProfiler& self) try {
    if (self.is_watched_ && self.recorder_.is_quiet_in<P>()) [[likely]] {
        return self.tracer_.on_call_or_return<P>(fiber_of(state), event->event);
    }
    self.on_other_event(fiber_of(state), event->event);
} catch (const std::bad_alloc&) {
    self.recorder_.give_up_for_lack_of_memory();
}

HookProfiler::Handler HookProfiler::handler_for(Plan plan) {
    return with_hook_plan(plan, []<Plan P>() -> Handler {
        if constexpr (P.counts_ops) {
            return on_op<P>;
        } else {
            return on_call_or_return<P>;
        }
    });
}

void HookProfiler::on_event_slow_path(lua_State* state, lua_Debug* event, HookProfiler& self) {
    Fiber& fiber = fiber_of(state);
    const int kind = event->event;
    self.fibers_.wait_for_sampler();
    if (self.hook_was_lost_.exchange(false) && self.is_watched_) {
        self.warn_of_lost_hook();
        self.recorder_.guard([&] { self.tracer_.forget_all(); });
    }
    // What the program's hook calls is a callee of the frame, so that must be there meanwhile.
    if (kind != LUA_HOOKRET && (mask_of(kind) & mask_for(self.mode_)) != 0) {
        self.on_other_event(fiber, kind);
    }
    const bool stays = self.signal_hook_.is_due(fiber, kind) && self.signal_hook_.run(fiber, event);
    if (kind == LUA_HOOKRET || (kind == LUA_HOOKCOUNT && self.mode_ == Mode::calls)) {
        self.on_other_event(fiber, kind);
    }
    if (stays) {
        self.release_hook(fiber);
        self.signal_hook_.install(fiber);
        self.reclaim_hook(fiber);
    } else if (self.allocator_.has_full_stack()) {
        self.avoid_stack_overflow(fiber, kind == LUA_HOOKRET);
    }
    // In this order, since a signal may come at any point.
    self.handler_ = self.usual_handler_;
    if (self.signal_hook_.is_waiting() || self.hook_was_lost_ || self.allocator_.has_full_stack()) {
        self.handler_ = on_event_slow_path;
    }
    self.signal_hook_.ask_for_event();
}

/// Asks for no event at which the results of a C function could fill the fiber's stack.
void HookProfiler::avoid_stack_overflow(Fiber& fiber, bool returning) {
    if (!is_watched_ || mode_ == Mode::sample || fibers_.is_taken(fiber) || fiber.hook_mask == 0) {
        return;
    }
    const Call& next_to_run = returning ? *fiber.call->previous() : *fiber.call;
    if (mode_ == Mode::calls && !next_to_run.is_lua()) {
        hook_after_results(fiber, LUA_MASKCALL);
        fiber.set_traps(3);
    } else {
        fibers_.reset_mask(fiber);
    }
}

void HookProfiler::on_full_stack() {
    recorder_.guard([this] {
        handler_ = on_event_slow_path;
        fibers_.set_near_stack_limit(true);
        tracer_.for_each_fiber([&](Fiber& fiber) {
            avoid_stack_overflow(fiber, false);
            fiber.set_traps(SIZE_MAX); // An error may lead to any of its frames.
        });
    });
}

void HookProfiler::disarm(Fiber& fiber) {
    fibers_.disarm(fiber);
    signal_hook_.ask_for_event();
}

void HookProfiler::on_other_event(Fiber& fiber, int event) {
    if (!recorder_.guard([&] { record_event(fiber, event); }) && !fibers_.is_taken(fiber)) {
        fiber.hook_mask = 0;
        signal_hook_.ask_for_event();
    }
}

inline void HookProfiler::record_event(Fiber& fiber, int event) {
    if (!is_watched_ && !watch_if_attached()) [[unlikely]] {
        if (awaited_ == 0 || &fiber != &fibers_.main()) {
            disarm(fiber);
        } else if (event == LUA_HOOKRET && depth_of(*fiber.call) == awaited_) {
            start();
        } else if (event != LUA_HOOKRET) {
            fiber.hook_mask = LUA_MASKRET;
        }
        return;
    }
    if (mode_ == Mode::sample) {
        return on_sample_event(fiber, event);
    }
    recorder_.poll();
    if (!recorder_.plan().is_on()) { // The profile or a window has ended, or there is none.
        let_go_unless_started();
        return disarm(fiber);
    }
    with_hook_plan(recorder_.plan(), [&]<Plan P>() {
        if constexpr (!P.counts_ops) {
            tracer_.on_call_or_return<P>(fiber, event);
        } else if (event == LUA_HOOKRET) {
            tracer_.on_return_to_c(fiber);
        } else {
            tracer_.on_op<P>(fiber);
        }
    });
}

void HookProfiler::on_sample_event(Fiber& fiber, int event) {
    fibers_.wait_for_sampler();
    sampled_fiber_ = &fiber;
    sampled_event_ = event;
    recorder_.poll();
    sampled_fiber_ = nullptr;
    if (!recorder_.plan().is_on()) {
        let_go_unless_started();
    }
    if (stack_reader_.learn(fiber, event)) {
        fiber.hook_mask = LUA_MASKCALL;
    } else {
        disarm(fiber);
    }
}

/// A call of `lua_sethook` that we could not redirect may have removed our hook.
void HookProfiler::look_for_removed_hook() {
    if (is_watched_ && !fibers_.main().hook) {
        set_hook_for_program(fibers_.main(), nullptr, 0, 0);
    }
}

// Lua 5.1 is about to give the fiber the hook of its maker, which may be waiting for a sample.
void HookProfiler::on_fiber_made(Fiber& fiber) {
    if constexpr (version == 501) {
        recorder_.session().guard([&] { fibers_.disarm(fiber); });
    } else {
        fibers_.arm(fiber);
    }
}

void HookProfiler::on_fiber_freed(Fiber& fiber) {
    Profiler::on_fiber_freed(fiber);
    fibers_.forget(fiber);
    signal_hook_.remove(fiber);
}

} // namespace opscope::lua
