#include "hosts/python/next_call.hpp"

#include "hosts/python/profiler.hpp"

namespace opscope::python {
namespace {

// While our frame evaluator is installed, Python calls use C stack and are slower. So it is removed
// at these limits, even if the visitor is not done.
constexpr int deepest = 64;
constexpr int most_visits = 1'000'000;

CallVisitor current_visitor = nullptr;
_PyFrameEvalFunction displaced = nullptr;
int visits = 0;
std::uint64_t generation = 0;

PyObject* evaluate(PyThreadState* state, Frame* frame, int throwing) {
    thread_local std::pair<std::uint64_t, int> nesting; // In which generation, and how deep.
    const auto outer = nesting;
    nesting = {generation, outer.first == generation ? outer.second + 1 : 1};
    // Skip the calls in audit hooks: the event that they announce has not happened yet.
    if (current_visitor != nullptr && state->tracing == 0) {
        const KeepException keep;
        const NoCollection no_collection;
        bool is_done = true;
        guard([&] { is_done = current_visitor(state, frame); });
        if (is_done || nesting.second > deepest || ++visits > most_visits) {
            stop_visiting_calls();
        }
    }
    PyObject* result = displaced(state, frame, throwing);
    nesting = outer;
    return result;
}

} // namespace

void visit_next_calls(CallVisitor visitor) {
    PyInterpreterState* interpreter = PyInterpreterState_Main();
    if (const auto installed = _PyInterpreterState_GetEvalFrameFunc(interpreter);
        current_visitor == nullptr && installed != evaluate) {
        displaced = installed;
        _PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
    }
    current_visitor = visitor;
    visits = 0;
    ++generation;
}

void stop_visiting_calls() {
    PyInterpreterState* interpreter = PyInterpreterState_Main();
    if (_PyInterpreterState_GetEvalFrameFunc(interpreter) == evaluate) {
        _PyInterpreterState_SetEvalFrameFunc(interpreter, displaced);
        current_visitor = nullptr;
    }
}

} // namespace opscope::python
