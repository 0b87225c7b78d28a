// Profiles one Lua state with its coroutines, from the first start until the state is closed. This
// is what the two methods share: see hook_profiler.hpp and wrapping.cpp.
#pragma once

#include "hosts/lua/allocator.hpp"
#include "hosts/lua/fiber_frames.hpp"
#include "hosts/lua/functions.hpp"
#include "hosts/lua/slots.hpp"

namespace opscope::lua {

class Profiler : public Host, protected Allocator::Listener {
public:
    /// What must be fetched through Lua's API, which may longjmp.
    struct Handles {
        Fiber* main;
        const Object* newest = nullptr; ///< The head of the state's list of objects.
        lua_CFunction yield = nullptr;  ///< `coroutine.yield`, if the state has it.
        const Table* registry;
    };

    /// Throws if too many states are being profiled.
    template <class Kind>
    static Profiler& create(Session& session, const Handles& handles) {
        const std::size_t slot = Slots::reserve(*handles.main);
        try {
            auto* profiler = new Kind(session, handles, slot);
            Slots::fill(slot, *profiler);
            return *profiler;
        } catch (...) {
            Slots::release(slot);
            throw;
        }
    }

    Profiler(const Profiler&) = delete;
    Profiler& operator=(const Profiler&) = delete;

    /// The program's own region. A state is *watched* during that, and for `opscope attach`.
    void start();
    /// Starts once `call`, the outermost of Lua code in the main fiber, has returned.
    virtual void start_after(const Call& call) = 0;
    void stop();
    bool is_started() const { return region_.has_value(); }

    virtual bool is_ours(lua_Hook hook) const = 0;
    /// The program's C code has come back from `lua_resume`.
    void after_resume(const Fiber& fiber);

protected:
    Profiler(Session& session, const Handles& handles, std::size_t slot);
    virtual ~Profiler() = default;

    virtual FiberFrames& frames() = 0;
    virtual void begin_watching() = 0;
    virtual void end_watching() = 0;

    /// For when the VM calls us in a state that is not watched. Starts to watch it if `opscope
    /// attach` has come, and returns whether it is watched.
    bool watch_if_attached();
    /// For when the VM calls us while the recorder is off. Stops watching a state that was watched
    /// only for `opscope attach`.
    void let_go_unless_started();

    // `Slots` calls these with its lock held.
    /// From another thread: makes the VM call us soon.
    virtual void interrupt() = 0;
    virtual void before_fork() {}
    virtual void after_fork() {}
    virtual void before_finish() {}

    /// `Slots` calls this after `after_fork`, once it has released its lock.
    virtual void after_fork_in_child() {}

    const void* vm_state() const final { return &roots_; }
    bool is_collecting() const final;
    bool moves_between_threads() const final { return true; }
    void on_code_freed(const Proto& proto) override;
    void on_fiber_freed(Fiber& fiber) override;

    Recorder& recorder_;
    std::atomic<bool> is_watched_{false};
    Functions functions_;
    Allocator allocator_;

private:
    friend class Slots;

    void watch();
    void stop_watching();
    void on_state_closed() final;

    const Fiber* collected_; ///< The main fiber; null if its collector cannot be seen.
    std::size_t slot_;
    Roots roots_;
    std::optional<Region> region_; ///< While it is started.
};

} // namespace opscope::lua
