// Profiles one Lua state with its coroutines, from the first start until the state is closed.
#pragma once

#include "hosts/lua/allocator.hpp"
#include "hosts/lua/signal_hook.hpp"
#include "hosts/lua/stack_reader.hpp"
#include "hosts/lua/tracer.hpp"

namespace opscope::lua {

class Profiler final : public Host, Allocator::Listener {
public:
    /// What must be fetched through Lua's API, which may longjmp.
    struct Handles {
        Fiber* main;
        const Object* newest;
        lua_CFunction yield;
    };

    /// Throws if too many states are being profiled.
    static Profiler& create(Session& session, const Handles& handles);

    void start();
    /// Starts once `call`, in the main fiber, has returned.
    void start_after(const Call& call);
    void stop();
    bool is_started() const { return started_; }

    bool is_ours(lua_Hook hook) const { return fibers_.is_ours(hook); }
    /// To be called around a change that the program makes to the hook of `fiber`.
    void release_hook(Fiber& fiber);
    void reclaim_hook(Fiber& fiber);

    /// Does what the program's C code wants of `lua_sethook`. Safe in a signal handler.
    void set_hook_for_program(Fiber& fiber, lua_Hook hook, int mask, int period);
    /// The program's C code has come back from `lua_resume`.
    void after_resume(const Fiber& fiber);

private:
    friend class Slots;

    Profiler(Session& session, const Handles& handles, std::size_t slot);
    ~Profiler();

    void describe(Pc pc, SiteInfo& site) override;
    void rebuild_frames(Pc sampled) override;
    void request_poll() override;

    void look_for_removed_hook() override;
    void on_full_stack() override;
    void on_code_freed(const Proto& proto) override;
    void on_fiber_freed(Fiber& fiber) override;
    void on_state_closed() override { delete this; }

    /// What the hook calls. Each is quick at the events of one plan, and passes on all others.
    using Handler = void (*)(lua_State*, lua_Debug*, Profiler&);
    static Handler handler_for(Plan plan);
    template <Plan P>
    static void on_op(lua_State* state, lua_Debug* event, Profiler& self);
    template <Plan P>
    static void on_call_or_return(lua_State* state, lua_Debug* event, Profiler& self);
    /// For any plan, while the program's hook is waiting or has displaced ours, or a stack is full.
    static void on_event_slow_path(lua_State* state, lua_Debug* event, Profiler& self);

    void on_event(lua_State* state, lua_Debug* event) {
        handler_.load(std::memory_order_relaxed)(state, event, *this);
    }
    [[gnu::noinline]] void on_other_event(Fiber& fiber, int event);
    void record_event(Fiber& fiber, int event);
    void on_sample_event(Fiber& fiber, int event);
    void disarm(Fiber& fiber);
    void avoid_stack_overflow(Fiber& fiber, bool returning);
    void warn_of_lost_hook();
    void check_hook();

    Recorder& recorder_;
    Handler usual_handler_;
    std::atomic<Handler> handler_;
    Functions functions_;
    Tracer tracer_;
    Fibers fibers_;
    StackReader stack_reader_;
    Allocator allocator_;

    SignalHook signal_hook_;
    std::atomic<bool> hook_was_lost_{false}; ///< And the next event is to say so.

    std::size_t slot_;
    Mode mode_;
    bool started_ = false;
    Region region_; ///< While it is started.
    const Call* awaited_ = nullptr;
    Fiber* sampled_fiber_ = nullptr;
    int sampled_event_ = 0;
};

} // namespace opscope::lua
