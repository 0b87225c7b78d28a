// The hooks of CPython 3.12 and later: a tool of `sys.monitoring`.
#include "hosts/python/instrumentation.hpp"
#include "hosts/python/monitoring_tool.hpp"
#include "hosts/python/next_call.hpp"
#include "hosts/python/tracer.hpp"

namespace opscope::python {
namespace {

// What a callback returns is immortal, so it needs no new reference.
PyObject* disable = nullptr;

/// Null for an event that an extension raised about code of its own, as Cython's do from 3.13.
Frame* frame_of_event(PyObject* const* arguments) {
    Frame* frame = current_frame(PyThreadState_Get());
    return frame && reinterpret_cast<PyObject*>(code_of(*frame)) == arguments[0] ? frame : nullptr;
}

template <void (*handle)(Tracer& thread, Frame& frame)>
PyObject* callback(PyObject* /*unused*/, PyObject* const* arguments, std::size_t /*unused*/,
                   PyObject* /*unused*/) {
    if (Frame* frame = frame_of_event(arguments)) [[likely]] {
        guard([&] { handle(Tracer::current(), *frame); });
    }
    return Py_None;
}

template <Plan P>
void on_enter(Tracer& thread, Frame& frame) {
    thread.enter<P>(frame);
}

void on_throw(Tracer& thread, Frame& frame) {
    thread.enter_to_throw(frame);
}

template <Plan P>
void on_leave(Tracer& thread, Frame& frame) {
    thread.leave<P>(frame);
}

[[gnu::noinline]] void on_rare_op(Frame& frame) {
    guard([&] { Tracer::current().step(frame); });
}

template <Plan P>
PyObject* on_op(PyObject* /*unused*/, PyObject* const* /*unused*/, std::size_t /*unused*/,
                PyObject* /*unused*/) {
    if (Frame& frame = *current_frame(PyThreadState_Get()); !Tracer::try_step<P>(frame))
        [[unlikely]] {
        on_rare_op(frame);
    }
    return Py_None;
}

PyObject* on_call(PyObject* /*unused*/, PyObject* const* arguments, std::size_t /*unused*/,
                  PyObject* /*unused*/) {
    if (Frame* frame = frame_of_event(arguments)) {
        guard([&] { Tracer::current().on_call(*frame, arguments[2]); });
    }
    return Py_None;
}

void on_native_return(Tracer& thread, Frame& frame) {
    thread.on_native_return(frame);
}

/// The event goes on being raised only at an op that may follow a greenlet's switch.
PyObject* on_op_after_call(PyObject* /*unused*/, PyObject* const* /*unused*/,
                           std::size_t /*unused*/, PyObject* /*unused*/) {
    bool goes_on = false;
    guard([&] {
        goes_on = Tracer::current().notice_switch(*current_frame(PyThreadState_Get())).follows_call;
    });
    return goes_on ? Py_None : disable;
}

/// Returns whether any thread has a trace function.
bool inspect_hooks_of_threads() {
    bool any = false;
    for (PyThreadState* state = first_thread(); state != nullptr; state = state->next) {
        warn_if_python(state->c_traceobj);
        warn_if_python(state->c_profileobj);
        any |= state->c_tracefunc != nullptr;
    }
    return any;
}

/// While the program may have line events of its own, we ask for them too. Otherwise CPython skips
/// an op's event whenever the line's last listener leaves during the line's event, as coverage
/// tools do.
class Monitoring final : public Driver {
public:
    explicit Monitoring(Plan plan) : counts_ops_(plan.counts_ops) {
        disable = tool_.disable();
        with_hook_plan(plan, [&]<Plan P>() { listen_in<P>(); });
    }

    void start() override {
        running = this;
        has_other_tool_ = tool_.has_company();
        set_events(inspect_hooks_of_threads());
        for (PyThreadState* state = first_thread(); state != nullptr; state = state->next) {
            for (Frame* frame = started(current_frame(state)); frame != nullptr;
                 frame = started(frame->previous)) {
                keep_op_listeners(code_of(*frame));
            }
        }
    }

    void stop() override {
        running = nullptr;
        stop_visiting_calls();
        tool_.set_events(0);
    }

    void follow_greenlets() override {
        if (!counts_ops_) {
            events_ |= switch_event_;
            change_events(false);
        }
    }

    void audit(std::string_view event, PyObject* arguments) override {
        if (event == "sys.settrace" || event == "sys.setprofile") {
            // The event comes before the change, and does not say what the new function is.
            change_events(inspect_hooks_of_threads() || event == "sys.settrace");
            visit_next_calls(after_change_of_hook);
        } else if (event == "sys.monitoring.register_callback") {
            warn_if_python(PyTuple_GET_SIZE(arguments) > 0 ? PyTuple_GET_ITEM(arguments, 0)
                                                           : nullptr);
            has_other_tool_ = true;
            change_events(true);
        }
    }

private:
    static inline Monitoring* running = nullptr;

    template <Plan P>
    void listen_in() {
        for (const char* event : {"PY_START", "PY_RESUME"}) {
            listen(event, callback<on_enter<P>>);
        }
        listen("PY_THROW", callback<on_throw>);
        for (const char* event : {"PY_RETURN", "PY_YIELD", "PY_UNWIND"}) {
            listen(event, callback<on_leave<P>>);
        }
        if (P.counts_ops) {
            listen("INSTRUCTION", on_op<P>);
            line_event_ = tool_.listen("LINE", nullptr);
        } else {
            listen("CALL", on_call);
            for (const char* event : {"C_RETURN", "C_RAISE"}) {
                listen(event, callback<on_native_return>);
            }
            switch_event_ = tool_.listen("INSTRUCTION", on_op_after_call);
        }
    }

    void listen(const char* event, vectorcallfunc call) { events_ |= tool_.listen(event, call); }

    void set_events(bool is_traced) {
        tool_.set_events(events_ | (is_traced || has_other_tool_ ? line_event_ : 0));
    }

    /// The same, from within the running program, where nothing may be thrown.
    void change_events(bool is_traced) {
        try {
            set_events(is_traced);
        } catch (const std::runtime_error& error) {
            profiler().session().warn(std::string(error.what()) + ", so counts may be missing");
        }
    }

    static bool after_change_of_hook(PyThreadState* /*unused*/, Frame* /*unused*/) {
        if (running != nullptr) {
            running->change_events(inspect_hooks_of_threads());
        }
        return true;
    }

    MonitoringTool tool_;
    bool counts_ops_;
    bool has_other_tool_ = false;
    long events_ = 0;
    long line_event_ = 0;
    long switch_event_ = 0;
};

} // namespace

std::unique_ptr<Driver> make_hooks(Plan plan) {
    return std::make_unique<Monitoring>(plan);
}

} // namespace opscope::python
