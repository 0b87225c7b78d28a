// CPython under the dispatch wrapper. Stubs count the ops within a frame. They call out here when a
// frame starts or ends, and whenever they meet something new.
#include "hosts/python/natives.hpp"
#include "hosts/python/original_bytecode.hpp"
#include "hosts/python/paths.hpp"
#include "hosts/python/profiler.hpp"
#include "hosts/python/quick_calls.hpp"
#include "hosts/python/unrecorded.hpp"

namespace opscope::python {
namespace {

TableWrapper* wrapper = nullptr;

class WrappedThread final : public Thread, Tracker::Guide {
public:
    using Thread::Thread;

    /// The calling thread's. Null in another interpreter, which is not recorded.
    [[gnu::always_inline]] static WrappedThread* of(const Frame& frame) {
        // The frame of the main interpreter that is on top, or one that it called, needs no check.
        if (WrappedThread* thread = current; thread && thread->is_near_top(frame)) [[likely]] {
            return thread;
        }
        return of_unknown_frame();
    }

    Tracker& tracker() { return tracker_; }

    /// Any op but those below.
    template <Plan P>
    [[gnu::always_inline]] void run(Frame& frame, const Unit* pc, unsigned opcode) {
        if (follow(frame, pc)) {
            tracker_.step<P>(pc, opcode);
        }
    }

    /// An op that calls an object.
    template <Plan P>
    [[gnu::always_inline]] void call(Frame& frame, const Unit* pc, unsigned opcode) {
        if (!follow(frame, pc) || !tracker_.step<P>(pc, opcode)) {
            return;
        }
        const auto* op = static_cast<const Unit*>(tracker_.running_op());
        const std::uint16_t slot = code_in(tracker_.top_routine()).at(op).callee_slot;
        PyObject* callee = slot == 0 ? nullptr : callee_in(frame, slot);
        if (const NativeKey key = callee ? native_key(callee) : 0) {
            tracker_.call_native<P>(key, [&] { return native_name(callee); });
        }
    }

    /// A RESUME: the frame starts, or carries on after a yield.
    template <Plan P>
    [[gnu::always_inline]] void enter(Frame& frame, const Unit* pc, unsigned opcode) {
        if (tracker_.top_key() == word(&frame) && tracker_.last_dispatch() == pc) [[unlikely]] {
            return; // It has been specialised or instrumented, and is dispatched again.
        }
        if (is_before_start(frame, pc)) [[unlikely]] {
            return;
        }
        if (tracker_.top_key() != word(caller_of(frame))) [[unlikely]] {
            resynchronise(started(frame.previous), false);
        }
        const PyCodeObject* code = code_of(frame);
        const bool starts = pc == bytecode_of(code) + code->_co_firsttraceable;
        tracker_.enter<P>(word(&frame), routine_of(frame), starts ? Entry::start : Entry::resume,
                          P.streams && is_called_from_c(frame), pc, opcode);
    }

    /// A return or yield. The frame is popped at once, since no dispatch may follow for long.
    template <Plan P>
    [[gnu::always_inline]] void leave(Frame& frame, const Unit* pc, unsigned opcode) {
        if (follow(frame, pc)) {
            tracker_.step<P>(pc, opcode);
            tracker_.pop<P>();
        }
    }

    void drop_frames() override { tracker_.unwind_to(0); }

private:
    [[gnu::noinline]] static WrappedThread* of_unknown_frame() {
        if (PyInterpreterState_Get() != PyInterpreterState_Main()) {
            return nullptr;
        }
        WrappedThread* thread = current ? current : &open_for_system_thread(current);
        thread->set_state(PyThreadState_Get());
        return thread;
    }

    bool is_near_top(const Frame& frame) const {
        const FrameKey top = tracker_.top_key();
        return top != 0 && (top == word(&frame) || top == word(caller_of(frame)));
    }

    /// Makes `frame` the top one. Returns false for an op that comes before its frame has started:
    /// that is counted with the RESUME, so a generator that never runs counts nothing.
    [[gnu::always_inline]] bool follow(Frame& frame, const Unit* pc) {
        if (is_before_start(frame, pc)) [[unlikely]] {
            return false;
        }
        if (!is_at_depth(frame, tracker_.depth())) [[unlikely]] {
            resynchronise(&frame, true);
        }
        return true;
    }

    bool is_at_depth(const Frame& frame, std::size_t depth) const {
        return tracker_.key_at(depth) == word(&frame) &&
               tracker_.routine_at(depth)->begin == bytecode_of(code_of(frame));
    }

    /// 0 if the frame is not on our stack.
    std::size_t depth_of(const Frame& frame, std::size_t reach) const {
        for (std::size_t depth = tracker_.depth(); depth > 0 && reach-- > 0; --depth) {
            if (is_at_depth(frame, depth)) {
                return depth;
            }
        }
        return 0;
    }

    /// Makes `innermost` the top frame. Frames change unseen when recording begins, when an
    /// exception is raised or is thrown into a generator, and when a greenlet switches.
    [[gnu::noinline]] void resynchronise(Frame* innermost, bool is_dispatching) {
        // An exception may have unwound any number of frames. After that the search is bounded, or
        // it would be quadratic in the depth of two greenlets.
        constexpr std::size_t short_reach = 16;
        std::size_t reach = SIZE_MAX;
        std::size_t kept = 0;
        Frame* known = innermost;
        for (; known && (kept = depth_of(*known, reach)) == 0; known = started(known->previous)) {
            reach = short_reach;
        }
        tracker_.unwind_to(kept);
        if (known == innermost) {
            return;
        }
        snapshot_.start_above(kept);
        for (Frame* frame = innermost; frame != known; frame = started(frame->previous)) {
            const Tracker::Routine& routine = routine_of(*frame);
            const bool is_placed = frame != innermost || !is_dispatching;
            const Unit* pc = is_placed ? code_in(routine).op_around(pc_of(*frame)) : nullptr;
            // 3.11 calls a trace function before it dispatches the RESUME of the frame in question.
            if (PY_MINOR_VERSION > 11 || !pc || code_in(routine).at(pc).opcode != RESUME ||
                PyThreadState_Get()->tracing == 0) {
                snapshot_.add_caller({.key = word(frame),
                                      .function = routine.function,
                                      .pc = pc,
                                      .code = routine.begin,
                                      .is_nested = started(frame->previous) == nullptr});
            }
        }
        tracker_.push_running(snapshot_);
    }

    static const Code& code_in(const Tracker::Routine& routine) {
        return *static_cast<const Code*>(routine.code);
    }

    [[gnu::always_inline]] Tracker::Routine& routine_of(const Frame& frame) {
        Tracker::Routine* known = tracker_.find_routine(bytecode_of(code_of(frame)));
        return known ? *known : add_routine(code_of(frame));
    }

    [[gnu::noinline]] Tracker::Routine& add_routine(PyCodeObject* object) {
        const Untimed scope = recorder().untimed();
        const Code* code = profiler().codes().find(object);
        if (code == nullptr) {
            // With the GIL held, the bytecode cannot change as it is read.
            const auto units = original_bytecode(object);
            const std::lock_guard lock(profiler().mutex());
            code = &profiler().codes().add(object, units ? units->data() : bytecode_of(object));
        }
        return tracker_.add_routine(code->begin(), function_of(*code), code);
    }

    void trace(Pc from, Pc pc, unsigned opcode, Path& path) override {
        trace_path(code_in(tracker_.top_routine()), static_cast<const Unit*>(from),
                   static_cast<const Unit*>(pc), opcode, path);
    }

    void describe(Pc pc, SiteInfo& site) override {
        code_in(tracker_.top_routine()).describe(static_cast<const Unit*>(pc), site);
    }

    void rebuild_frames(Pc /*sampled*/) override { drop_frames(); }
    const Site* site_counted_inline() const override { return tracker_.site_counted_inline(); }
    int pc_grain() const override { return 1; }

    // The general model costs a call each time.
    [[gnu::tls_model("initial-exec")]] static inline thread_local WrappedThread* current = nullptr;

    Tracker tracker_{recorder(), *this};
    StackSnapshot snapshot_;
};

/// Nothing more will be recorded unless a region begins, so the program gets its speed back.
[[gnu::cold]] void step_aside() {
    thread_cursor = &no_cursor;
    if (PyInterpreterState_Get() == PyInterpreterState_Main()) {
        wrapper->remove();
    }
}

template <Plan P, void (WrappedThread::*handle)(Frame&, const Unit*, unsigned)>
void call_out(Pc pc, FrameKey key, unsigned opcode, void* /*state*/) {
    if (Unrecorded::is_open()) [[unlikely]] {
        return;
    }
    Frame& frame = frame_at(key);
    bool is_on = true;
    const bool has_memory = guard([&]() __attribute__((always_inline)) {
        WrappedThread* thread = WrappedThread::of(frame);
        if (thread && (is_on = thread->tracker().arrive<P>())) [[likely]] {
            (thread->*handle)(frame, static_cast<const Unit*>(pc), opcode);
            thread->tracker().depart<P>();
        }
    });
    if (!has_memory || !is_on) [[unlikely]] {
        step_aside();
    }
}

class Wrapping final : public Driver {
public:
    void start() override { wrapper->install(profiler().session()); }
    void stop() override { wrapper->remove(); }
};

/// Those that run only before a frame starts, or only in the frames that CPython adds for itself.
bool is_never_dispatched_in_program(std::string_view op) {
    return op == "COPY_FREE_VARS" || op == "RETURN_GENERATOR" || op == "INTERPRETER_EXIT" ||
           op == "EXIT_INIT_CHECK";
}

bool may_come_before_start(std::string_view op) {
    return op == "MAKE_CELL" || op == "POP_TOP" ||
           (PY_MINOR_VERSION >= 15 && (op == "LOAD_FAST" || op == "GET_ITER"));
}

/// On 3.11 a CALL begins with its PRECALL.
bool begins_call(std::string_view op) {
    return op == (PY_MINOR_VERSION == 11 ? "PRECALL" : "CALL") || op == "CALL_KW" ||
           op == "CALL_FUNCTION_EX";
}

bool has_forms(unsigned opcode) {
    return std::ranges::any_of(opcodes, [&](const Opcode& each) {
        return each.number == opcodes[opcode].number && !each.form.empty();
    });
}

} // namespace

Treatment treatment_of(Plan plan, unsigned opcode) {
    const std::string_view op = opcodes[opcode].name;
    if (opcodes[opcode].announces || is_never_dispatched_in_program(op)) {
        return {};
    }
    return with_wrapper_plan(plan, [&]<Plan P>() -> Treatment {
        if (op == "RESUME") {
            return {.call_out = call_out<P, &WrappedThread::enter<P>>,
                    .always_calls_out = true,
                    .quick = quick_enter(plan)};
        }
        if (op == "RETURN_VALUE" || op == "RETURN_CONST" || op == "YIELD_VALUE") {
            return {.call_out = call_out<P, &WrappedThread::leave<P>>,
                    .always_calls_out = true,
                    .quick = quick_leave(plan)};
        }
        if (P.names_natives() && begins_call(op)) {
            return {.call_out = call_out<P, &WrappedThread::call<P>>,
                    .always_calls_out = true,
                    .quick = quick_call(plan)};
        }
        return {.call_out = call_out<P, &WrappedThread::run<P>>,
                .always_calls_out = P.streams,
                .quick = may_come_before_start(op) ? quick_prologue(plan) : nullptr,
                .has_forms = has_forms(opcode)};
    });
}

std::unique_ptr<Driver> make_wrapping(TableWrapper& prepared) {
    wrapper = &prepared;
    return std::make_unique<Wrapping>();
}

} // namespace opscope::python
