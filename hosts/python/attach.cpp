// Python's header must come first.
#include "hosts/python/profiler.hpp"

#include "hosts/python/attach.hpp"

#include <unistd.h>

namespace opscope::python {
namespace {

enum class Phase : std::uint8_t { not_allowed, idle, making_state, has_state };

std::atomic<Phase> phase{Phase::not_allowed};
std::atomic<bool> is_asked_for{false};
std::atomic<bool> has_region{false};
std::atomic<pid_t> switching_thread{0};

bool is_shutting_down() {
#if PY_MINOR_VERSION >= 13
    return Py_IsFinalizing() != 0;
#else
    return _Py_IsFinalizing() != 0;
#endif
}

void switch_region() {
    const NoCollection no_collection;
    const bool is_wanted = is_asked_for;
    if (has_region.exchange(is_wanted) == is_wanted) {
        return;
    }
    try {
        is_wanted ? profiler().begin_region() : profiler().end_region();
    } catch (const std::exception& error) {
        profiler().session().warn(error.what());
    }
}

// If the interpreter shuts down meanwhile, Python ends this as it does a daemon thread.
void* run_switch(void* /*unused*/) {
    PyThreadState* state =
        is_shutting_down() ? nullptr : PyThreadState_New(PyInterpreterState_Main());
    if (state != nullptr) {
        phase = Phase::has_state;
        switching_thread = gettid();
        prepare_to_throw();
        PyEval_RestoreThread(state);
        switch_region();
        PyThreadState_Clear(state);
        PyThreadState_DeleteCurrent();
        switching_thread = 0;
    }
    phase = Phase::idle;
    return nullptr;
}

} // namespace

void follow_attach(Session& /*session*/, bool is_wanted) {
    is_asked_for = is_wanted;
    Phase expected = Phase::idle;
    if (is_wanted == has_region || !phase.compare_exchange_strong(expected, Phase::making_state)) {
        return;
    }
    if (pthread_t thread{}; create_quiet_thread(thread, run_switch, nullptr) == 0) {
        pthread_detach(thread);
    } else {
        phase = Phase::idle;
    }
}

void allow_attach() {
    phase = Phase::idle;
}

bool is_switching_thread() {
    return switching_thread == gettid();
}

void await_switch() {
    while (phase != Phase::idle && !is_shutting_down()) {
        PyThreadState* own = PyEval_SaveThread();
        usleep(1000);
        PyEval_RestoreThread(own);
    }
}

void await_switch_at_shutdown() {
    while (phase == Phase::making_state) {
        usleep(100);
    }
}

} // namespace opscope::python
