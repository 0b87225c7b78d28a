// The hooks of CPython 3.11: each thread's trace function, or in mode `calls` its profile function.
#include "hosts/python/next_call.hpp"
#include "hosts/python/tracer.hpp"

namespace opscope::python {
namespace {

void show_ops(PyFrameObject* frame, bool on) {
    frame->f_trace_opcodes = static_cast<char>(on);
    frame->f_trace_lines = static_cast<char>(!on);
}

/// Cython calls the hook itself, with frames that are on no stack.
bool is_synthetic(const Frame& frame) {
    return frame.owner == FRAME_OWNED_BY_FRAME_OBJECT &&
           current_frame(PyThreadState_Get()) != &frame;
}

template <Plan P>
int on_profile_event(PyObject* /*unused*/, PyFrameObject* object, int event, PyObject* callee) {
    if (is_synthetic(*object->f_frame)) [[unlikely]] {
        return 0;
    }
    if (event == PyTrace_RETURN) {
        guard([&] { Tracer::current().leave<P>(*object->f_frame); });
    } else if (event == PyTrace_CALL) {
        guard([&frame = *object->f_frame] {
            if (opcodes[pc_of(frame)->opcode].number == RESUME) {
                Tracer::current().enter<P>(frame);
            } else {
                Tracer::current().enter_to_throw(frame);
            }
        });
    } else if (event == PyTrace_C_CALL) {
        guard([&] { Tracer::current().on_call(*object->f_frame, callee); });
    } else if (event == PyTrace_C_RETURN || event == PyTrace_C_EXCEPTION) {
        guard([&] { Tracer::current().on_native_return(*object->f_frame); });
    }
    return 0;
}

template <Plan P>
[[gnu::noinline]] int on_frame_event(PyFrameObject* frame, int event) {
    // A generator must not keep our flags while it is suspended, or a debugger would get them.
    show_ops(frame, event != PyTrace_RETURN);
    return on_profile_event<P>(nullptr, frame, event, nullptr);
}

bool is_prefix(const Unit* pc) {
    return pc->opcode == EXTENDED_ARG || pc->opcode == EXTENDED_ARG_QUICK;
}

[[gnu::noinline]] int on_rare_op(Frame& frame) {
    guard([&] {
        Tracer& thread = Tracer::current();
        if (const Unit* pc = thread.step(frame); is_prefix(pc)) {
            thread.step_past_prefix(pc);
        }
    });
    return 0;
}

template <Plan P>
int on_trace_event(PyObject* /*unused*/, PyFrameObject* object, int event, PyObject* /*unused*/) {
    if (event != PyTrace_OPCODE) [[unlikely]] {
        return on_frame_event<P>(object, event);
    }
    Frame& frame = *object->f_frame;
    if constexpr (P.times_calls) {
        guard([&] { Tracer::current().on_op_in_mode_calls(frame); });
        return 0;
    }
    if (!is_prefix(pc_of(frame)) && Tracer::try_step<P>(frame)) [[likely]] {
        return 0;
    }
    return on_rare_op(frame);
}

/// It leaves the hook's object null, so `sys.gettrace()` is None as it would be without us.
class Tracing final : public Driver {
public:
    explicit Tracing(Plan plan) : plan_(plan) { choose_hook(plan.counts_ops); }

    void start() override {
        running = this;
        if (!hook_threads()) {
            visit_next_calls(hook_again);
        }
    }

    void stop() override {
        running = nullptr;
        stop_visiting_calls();
        for (PyThreadState* state = first_thread(); state != nullptr; state = state->next) {
            if (state->*slot_ == hook_) {
                set_hook(state, nullptr);
            }
        }
    }

    // A profile function would not hear of a switch until the next call or return.
    void follow_greenlets() override {
        if (!ops_) {
            stop();
            choose_hook(true);
            start();
        }
    }

    void audit(std::string_view event, PyObject* /*unused*/) override {
        PyThreadState* state = PyThreadState_Get();
        if (event == setter_) {
            if (state->*slot_ == hook_) {
                set_hook(state, nullptr);
                Tracer::current().drop_frames();
            }
            // The program may only be putting back the None that it found, as doctest does.
            Py_AddPendingCall(hook_main_thread_again, nullptr);
            visit_next_calls(hook_again);
        } else if (starts_thread(event) || event == "sys.settrace" || event == "sys.setprofile") {
            visit_next_calls(hook_again);
        }
    }

private:
    static inline Tracing* running = nullptr;

    void choose_hook(bool ops) {
        ops_ = ops;
        slot_ = ops ? &PyThreadState::c_tracefunc : &PyThreadState::c_profilefunc;
        hook_ = with_hook_plan(plan_, [ops]<Plan P>() -> Py_tracefunc {
            return ops ? on_trace_event<P> : on_profile_event<P>;
        });
        setter_ = ops ? "sys.settrace" : "sys.setprofile";
    }

    static bool hook_again(PyThreadState* /*unused*/, Frame* /*unused*/) {
        return running == nullptr || running->hook_threads();
    }

    /// Unlike other threads, the main one need not wait for the next call.
    static int hook_main_thread_again(void* /*unused*/) {
        guard([] { hook_again(nullptr, nullptr); });
        return 0;
    }

    /// Returns false if a thread must wait: it is in an audit hook, and about to set its own.
    bool hook_threads() const {
        bool all = true;
        for (PyThreadState* state = first_thread(); state != nullptr; state = state->next) {
            warn_if_python(ops_ ? state->c_profileobj : state->c_traceobj);
            if (state->*slot_ == nullptr && state->tracing != 0) {
                all = false;
            } else if (state->*slot_ == nullptr) {
                set_hook(state, hook_);
            } else if (state->*slot_ != hook_) {
                profiler().session().warn(
                    "the program called " + setter_ +
                    ", and on Python 3.11 a thread is not recorded while it has a hook of its own");
            }
        }
        return all;
    }

    void set_hook(PyThreadState* state, Py_tracefunc hook) const {
        state->*slot_ = hook;
        PyThreadState_EnterTracing(state);
        PyThreadState_LeaveTracing(state); // This makes the running loop notice.
        if (!ops_) {
            return;
        }
        const KeepException keep;
        const NoCollection no_collection;
        for (PyFrameObject* frame = PyThreadState_GetFrame(state); frame != nullptr;) {
            const Owned owner(reinterpret_cast<PyObject*>(frame));
            show_ops(frame, hook != nullptr);
            frame = PyFrame_GetBack(frame);
        }
    }

    Plan plan_;
    bool ops_ = false;
    Py_tracefunc PyThreadState::*slot_ = nullptr;
    Py_tracefunc hook_ = nullptr;
    std::string setter_;
};

} // namespace

std::unique_ptr<Driver> make_hooks(Plan plan) {
    return std::make_unique<Tracing>(plan);
}

} // namespace opscope::python
