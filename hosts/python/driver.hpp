// A way of getting events out of the interpreter: the dispatch wrapper, hooks, or samples.
#pragma once

#include "hosts/python/vm.hpp"
#include "runcore/dispatch/table_wrapper.hpp"

namespace opscope::python {

/// Called with the GIL, and without the profiler's mutex.
class Driver {
public:
    Driver() = default;
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;
    virtual ~Driver() = default;

    /// Throws with a message for the user.
    virtual void start() = 0;
    virtual void stop() = 0;

    /// An audit event, between `start` and `stop`.
    virtual void audit(std::string_view /*event*/, PyObject* /*arguments*/) {}

    /// The program uses greenlets, whose switches raise no event. Called between `start` and
    /// `stop`, maybe more than once.
    virtual void follow_greenlets() {}
};

/// The wrapper was prepared with `treatment_of`, and works.
std::unique_ptr<Driver> make_wrapping(TableWrapper& prepared);
Treatment treatment_of(Plan plan, unsigned opcode);

/// From trace_function.cpp on 3.11, and from monitoring.cpp after that.
std::unique_ptr<Driver> make_hooks(Plan plan);

/// Throws with a message for the user.
std::unique_ptr<Driver> make_sampling();

} // namespace opscope::python
