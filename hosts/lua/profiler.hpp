// Profiles one Lua state with its coroutines, from the first start until the state is closed.
#pragma once

#include "hosts/lua/samples.hpp"
#include "hosts/lua/tracer.hpp"

namespace opscope::lua {

/// It stands between the state and its allocator, which is how it learns that code or a coroutine
/// is gone, and that the state is.
class Profiler final : public Host {
public:
    /// What must be fetched through Lua's API, which may longjmp.
    struct Handles {
        Fiber* main;
        const Object* newest;
        lua_CFunction yield;
    };

    /// Null if `create` was not called for the state.
    static Profiler* of(const Fiber& main);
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

private:
    friend struct Slots;

    Profiler(Session& session, const Handles& handles, std::size_t slot);
    ~Profiler();

    void describe(Pc pc, SiteInfo& site) override;
    void rebuild_frames(Pc sampled) override;
    void request_poll() override { fibers_.interrupt(); }

    /// What the hook calls. Each is quick at the events of one gear, and passes on all others.
    using Handler = void (*)(lua_State*, lua_Debug*, Profiler&);
    static Handler handler_for(Gear gear);
    template <Gear G>
    static void on_op(lua_State* state, lua_Debug* event, Profiler& self);
    static void on_call_or_return(lua_State* state, lua_Debug* event, Profiler& self);

    [[gnu::noinline]] void on_other_event(Fiber& fiber, int event);
    void on_sample_event(Fiber& fiber, int event);
    [[gnu::noinline]] void* allocate(void* data, void* block, std::size_t old_size,
                                     std::size_t size);
    [[gnu::noinline]] void* allocate_with_care(void* data, void* block, std::size_t old_size,
                                               std::size_t size);
    void warn_of_lost_hook();
    void check_hook();

    Recorder& recorder_;
    Handler handler_;
    Functions functions_;
    Tracer tracer_;
    Fibers fibers_;
    Samples samples_;

    lua_Alloc allocator_ = nullptr;
    Fiber* newborn_ = nullptr; ///< Allocated, but not set up yet.

    std::size_t slot_;
    bool samples_only_;
    bool started_ = false;
    const Call* awaited_ = nullptr;
    Fiber* sampled_fiber_ = nullptr;
    int sampled_event_ = 0;
};

} // namespace opscope::lua
