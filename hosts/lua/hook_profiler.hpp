// Profiles a Lua state through its debug hook: in mode `sample`, and where there is no wrapper.
#pragma once

#include "hosts/lua/profiler.hpp"
#include "hosts/lua/signal_hook.hpp"
#include "hosts/lua/stack_reader.hpp"
#include "hosts/lua/tracer.hpp"

namespace opscope::lua {

class HookProfiler final : public Profiler {
public:
    HookProfiler(Session& session, const Handles& handles, std::size_t slot);

    void start_after(const Call& call) override;
    bool is_ours(lua_Hook hook) const override { return fibers_.is_ours(hook); }

    /// To be called around a change that the program makes to the hook of `fiber`.
    void release_hook(Fiber& fiber);
    void reclaim_hook(Fiber& fiber);

    /// Does what the program's C code wants of `lua_sethook`. Safe in a signal handler.
    void set_hook_for_program(Fiber& fiber, lua_Hook hook, int mask, int period);

    /// What the hook calls.
    void on_event(lua_State* state, lua_Debug* event) {
#if LUA_VERSION_NUM == 501
        if (!modernise(fiber_of(state), event->event)) {
            return;
        }
#endif
        handler_.load(std::memory_order_relaxed)(state, event, *this);
    }

private:
#if LUA_VERSION_NUM == 501
    /// Makes the event look as later versions give it. Returns false if they give none.
    static bool modernise(Fiber& fiber, int& event) {
        Call& call = *fiber.call;
        if (event == LUA_HOOKTAILRET) {
            return false;
        }
        if (call.is_lua()) {
            call.next_pc = fiber.next_pc;
            const Call& caller = *call.previous();
            if (event == LUA_HOOKCALL && caller.is_lua() && is_any(caller.pc(), tail_call)) {
                event = LUA_HOOKTAILCALL;
            }
        }
        return true;
    }
#endif

    FiberFrames& frames() override {
        return tracer_;
    }
    void begin_watching() override;
    /// Each fiber drops its hook when it next runs.
    void end_watching() override {
        check_hook();
    }

    void interrupt() override {
        request_poll();
    }
    void before_fork() override {
        fibers_.lock();
    }
    void after_fork() override {
        fibers_.unlock();
    }
    void after_fork_in_child() override;
    void before_finish() override {
        check_hook();
    }

    void describe(Pc pc, SiteInfo& site) override;
    void rebuild_frames(Pc sampled) override;
    void request_poll() override;

    void look_for_removed_hook() override;
    void on_full_stack() override;
    void on_no_full_stack() override {
        fibers_.set_near_stack_limit(false);
    }
    void on_fiber_made(Fiber& fiber) override;
    void on_fiber_freed(Fiber& fiber) override;

    /// Each is quick at the events of one plan, and passes on all others.
    using Handler = void (*)(lua_State*, lua_Debug*, HookProfiler&);
    static Handler handler_for(Plan plan);
    template <Plan P>
    static void on_op(lua_State* state, lua_Debug* event, HookProfiler& self);
    template <Plan P>
    static void on_call_or_return(lua_State* state, lua_Debug* event, HookProfiler& self);
    /// For any plan, while the program's hook is waiting or has displaced ours, or a stack is full.
    static void on_event_slow_path(lua_State* state, lua_Debug* event, HookProfiler& self);

    [[gnu::noinline]] void on_other_event(Fiber& fiber, int event);
    void record_event(Fiber& fiber, int event);
    void on_sample_event(Fiber& fiber, int event);
    void disarm(Fiber& fiber);
    void avoid_stack_overflow(Fiber& fiber, bool returning);
    void warn_of_lost_hook();
    void check_hook();

    Handler usual_handler_;
    std::atomic<Handler> handler_;
    Tracer tracer_;
    Fibers fibers_;
    StackReader stack_reader_;

    SignalHook signal_hook_;
    std::atomic<bool> hook_was_lost_{false}; ///< The next event warns of it.

    Mode mode_;
    std::size_t awaited_ = 0; ///< The depth of the call in `start_after`.
    Fiber* sampled_fiber_ = nullptr;
    int sampled_event_ = 0;
};

} // namespace opscope::lua
