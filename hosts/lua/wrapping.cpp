// Stubs count the ops within a frame. They call out here when a frame starts or ends, and whenever
// they meet something new.
#include "hosts/lua/wrapping.hpp"

#include "hosts/lua/natives.hpp"
#include "hosts/lua/paths.hpp"
#include "hosts/lua/quick_calls.hpp"
#include "hosts/lua/return_hook.hpp"

namespace opscope::lua {
namespace {

/// The states that use the stubs, each by its `Fiber::global`.
constinit InstanceFilter wrapped_states(offsetof(Fiber, global));

class WrappedProfiler final : public Profiler, FiberFrames, Tracker::Guide {
public:
    WrappedProfiler(Session& session, const Handles& handles, std::size_t slot)
        : Profiler(session, handles, slot), FiberFrames(recorder_, *handles.main),
          instance_(handles.main->global), yield_(handles.yield) {
        recorder_.block();
        allocator_.install(Slots::allocator(slot), nullptr);
    }

    ~WrappedProfiler() override { use_table(false); }

    /// The call-out for the ops of family `F`, or with 0 for any other.
    template <Plan P, unsigned F>
    static void call_out(Pc pc, FrameKey /*call*/, unsigned opcode, void* state) {
        Fiber& fiber = *static_cast<Fiber*>(state);
        auto* self = static_cast<WrappedProfiler*>(Slots::find_again(fiber));
        if (!self || (!self->is_watched_ && !self->start_if_due(fiber, op_before(pc))))
            [[unlikely]] {
            return;
        }
        bool is_on = false;
        self->recorder_.guard([&]() __attribute__((always_inline)) {
            if (self->tracker_.arrive<P>()) [[likely]] {
                self->dispatch<P, F>(fiber, static_cast<const Instruction*>(pc) - 1, opcode);
                self->tracker_.depart<P>();
                is_on = true;
            }
        });
        if (!is_on) [[unlikely]] { // The profile or a window has ended, or there is none.
            thread_cursor = &no_cursor;
            self->use_table(false);
            self->let_go_unless_started();
        }
    }

private:
    template <Plan P, unsigned F>
    [[gnu::always_inline]] void dispatch(Fiber& fiber, const Instruction* op, unsigned opcode) {
        const Call& call = *fiber.call;
        // A C scheduler may wait for long before it resumes a fiber, so a yield is left at once.
        const bool yields = (F & (Family::call | tail_call)) != 0 &&
                            callee_of(call, op).is_light_function() &&
                            callee_of(call, op).function == yield_ && &fiber != &main_fiber();
        if (op == call.proto().code && make_way(fiber, op)) {
            // A hook may put the frame on top early, and the call must still be counted.
            tracker_.enter<P>(word(&call), routine_of(fiber, call), Entry::start,
                              P.streams && is_called_from_c(call), op + 1, opcode | not_for_stubs);
        } else {
            if (tracker_.top_key() != word(&call)) [[unlikely]] {
                come_back<P>(fiber);
            }
            tracker_.step<P>(op + 1, yields ? opcode | not_for_stubs : opcode);
        }
        if (const NativeKey key = (F & calling_ops) != 0 ? native_key(callee_of(call, op)) : 0) {
            tracker_.call_native<P>(key, [&] { return native_name(fiber, key, call, op); });
        }
        if (yields) [[unlikely]] {
            return leave(fiber);
        }
        if constexpr (F == fallback) {
            tracker_.escape<P>();
        } else if constexpr (F == tail_call || F == returns) {
            const bool ends_now =
                F == returns ? !fiber.must_close(call) : callee_of(call, op).is_lua_function();
            ends_now ? finish<P>(fiber) : await_return(fiber, call);
        }
    }

    /// The top call is at its first op. Returns false if it has come there by a loop. Otherwise it
    /// is new, and its caller's frame is put on top.
    [[gnu::always_inline]] bool make_way(Fiber& fiber, const Instruction* op) {
        Call* caller = lua_call_from(fiber.call->previous());
        if (caller && tracker_.top_key() == word(caller)) [[likely]] {
            return true;
        }
        const bool is_new = !has_jumped_to(fiber, op);
        if (is_new) {
            return_to_caller(fiber, caller);
        }
        return is_new;
    }

    /// The fiber's top call is not the top frame. Most often that has ended with a tail call of C.
    template <Plan P>
    [[gnu::noinline]] void come_back(Fiber& fiber) {
        const std::size_t depth = tracker_.depth();
        if (depth > 1 && can_pop(depth) && tracker_.key_at(depth - 1) == word(fiber.call)) {
            tracker_.pop<P>();
        } else {
            carry_on(fiber);
        }
    }

    /// Pops the frame of the fiber's top call. That cannot wait for the next dispatch, which may be
    /// far off.
    template <Plan P>
    [[gnu::always_inline]] void finish(Fiber& fiber) {
        if (can_pop(tracker_.depth())) [[likely]] {
            tracker_.pop<P>();
        } else {
            return_to(fiber, lua_call_from(fiber.call->previous()));
        }
        if (fiber.call->is_fresh()) [[unlikely]] {
            await_callers_return(fiber);
        }
    }

    /// The top frame, `call`, will return with no further dispatch.
    [[gnu::noinline]] void await_return(Fiber& fiber, const Call& call) {
        if (!call.previous()->is_lua() && !recorder_.plan().only_counts() &&
            !allocator_.has_full_stack()) {
            set_return_hook(fiber, on_return);
        }
    }

    /// The hook is off while C code calls Lua code back, which it would slow down.
    [[gnu::noinline]] void await_callers_return(Fiber& fiber) {
        const Call* caller = lua_call_from(fiber.call->previous());
        if (caller && is_about_to_return(*caller)) {
            await_return(fiber, *caller);
        }
    }

    bool is_about_to_return(const Call& call) const {
        const Instruction* last = op_before(tracker_.last_dispatch());
        return tracker_.top_key() == word(&call) && last && is_any(last, returns | tail_call);
    }

    static void on_return(lua_State* state, lua_Debug* /*event*/) {
        Fiber& fiber = fiber_of(state);
        auto& self = *static_cast<WrappedProfiler*>(Slots::find_again(fiber));
        const bool is_lua = fiber.call->is_lua();
        bool stays = false;
        self.recorder_.guard([&] {
            stays = !is_lua && self.is_about_to_return(*fiber.call->previous());
            if (is_lua && self.is_watched_) {
                remove_return_hook(fiber, on_return);
                self.recorder_.poll();
                self.return_to(fiber, lua_call_from(fiber.call->previous()));
                self.await_callers_return(fiber);
                stays = true;
            }
        });
        if (!stays) {
            remove_return_hook(fiber, on_return);
        }
    }

    [[gnu::always_inline]] Tracker::Routine& routine_of(Fiber& fiber, const Call& call) {
        Tracker::Routine* known = tracker_.find_routine(call.proto().code);
        return known ? *known : add_routine(fiber, call);
    }

    [[gnu::noinline]] Tracker::Routine& add_routine(Fiber& fiber, const Call& call) {
        const Untimed scope = recorder_.untimed();
        return tracker_.add_routine(call.proto().code, functions_.of(fiber, call), &call.proto());
    }

    /// The chunk that loaded us has ended if another begins with no Lua code under it.
    [[gnu::noinline]] bool start_if_due(Fiber& fiber, const Instruction* op) {
        const Call& call = *fiber.call;
        if (is_waiting_ && &fiber == &main_fiber() && op == call.proto().code && !call.is_tail() &&
            !lua_call_from(call.previous())) {
            start();
        }
        if (!watch_if_attached() && !is_waiting_) {
            use_table(false);
        }
        return is_watched_;
    }

    [[gnu::noinline]] void use_table(bool uses) {
        const std::lock_guard lock(Slots::mutex());
        use_table_locked(uses);
    }

    void use_table_locked(bool uses) {
        static std::size_t users = 0;
        if (std::exchange(uses_table_, uses) == uses) {
            return;
        }
        uses ? wrapped_states.add(instance_) : wrapped_states.remove(instance_);
        if (uses && users++ == 0) {
            table_wrapper().install(recorder_.session());
        } else if (!uses && --users == 0) {
            table_wrapper().remove();
        }
    }

    // As a `Profiler`.

    void start_after(const Call& /*call*/) override {
        is_waiting_ = !is_watched_;
        use_table(true);
    }
    bool is_ours(lua_Hook hook) const override { return hook == on_return; }
    void interrupt() override { use_table_locked(true); }
    FiberFrames& frames() override { return *this; }

    void begin_watching() override {
        is_waiting_ = false;
        use_table(true);
    }

    void end_watching() override {
        recorder_.guard([this] { recorder_.poll(); }); // A sample needs its frames.
        use_table(false);
    }

    void describe(Pc pc, SiteInfo& site) override {
        describe_op(*static_cast<const Proto*>(tracker_.top_routine().code),
                    static_cast<const Instruction*>(pc), site);
    }
    void rebuild_frames(Pc /*sampled*/) override { forget_all(); }
    const Site* site_counted_inline() const override { return tracker_.site_counted_inline(); }
    int pc_grain() const override { return 2; }

    /// A hook needs room on the stack: see stack_limit.hpp.
    void on_full_stack() override {
        for_each_fiber([](Fiber& fiber) { remove_return_hook(fiber, on_return); });
    }

    // As `FiberFrames`.

    Activation activation_at(std::size_t depth) const override {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return {reinterpret_cast<const Call*>(tracker_.key_at(depth)),
                static_cast<const Proto*>(tracker_.routine_at(depth)->code),
                working_op(op_before(tracker_.last_dispatch_at(depth)))};
    }

    void pop_to(std::size_t depth) override { tracker_.unwind_to(depth); }

    void push_resumed(Fiber& fiber, std::span<const Resumed> frames) override {
        const Site& site = recorder_.site();
        if (frames.front().is_nested && site.is_op() && site.traits->kind == OpKind::plain) {
            tracker_.escape<any_plan>(); // Its metamethod resumes a coroutine.
        }
        snapshot_.start_above(tracker_.depth());
        for (const auto& [call, last, is_nested] : frames) {
            const Tracker::Routine& routine = routine_of(fiber, *call);
            // A hook runs before the dispatch of the op that the VM says it is at.
            snapshot_.add_callee(
                {.key = word(call),
                 .function = routine.function,
                 .pc = call->is_hooked() ? nullptr : pc_after(last),
                 .code = routine.begin,
                 .is_nested = is_nested && (recorder_.plan().streams || snapshot_.depth() == 0)});
        }
        tracker_.push_running(snapshot_, [&](const StackSnapshot::Frame& frame) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            resume_native(fiber, *reinterpret_cast<const Call*>(frame.key));
        });
    }

    void trace(Pc from, Pc pc, unsigned /*opcode*/, Path& path) override {
        trace_path(op_before(from), op_before(pc), path);
    }

    Tracker tracker_{recorder_, *this};
    const void* instance_;
    lua_CFunction yield_;
    bool is_waiting_ = false; ///< See `start_after`.
    bool uses_table_ = false;
    StackSnapshot snapshot_;
};

} // namespace

Treatment treatment_of(Plan plan, unsigned opcode) {
    const unsigned family = families[opcode];
    const InstanceFilter* filter = &wrapped_states;
    return with_wrapper_plan(plan, [&]<Plan P>() -> Treatment {
        if ((family & returns) != 0) {
            return {WrappedProfiler::call_out<P, returns>, true, filter, quick_return(P)};
        }
        if ((family & tail_call) != 0) {
            return {WrappedProfiler::call_out<P, tail_call>, true, filter, quick_tail_call(P)};
        }
        if ((family & fallback) != 0 && P.counts_ops) {
            return {WrappedProfiler::call_out<P, fallback>, true, filter};
        }
        if ((family & calling_ops) != 0) {
            return {WrappedProfiler::call_out<P, call>, true, filter, quick_call(P)};
        }
        return {WrappedProfiler::call_out<P, 0>, P.streams, filter, quick_enter(P)};
    });
}

Profiler& create_wrapped_profiler(Session& session, const Profiler::Handles& handles) {
    return Profiler::create<WrappedProfiler>(session, handles);
}

} // namespace opscope::lua
