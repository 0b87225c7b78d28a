// One tool id of `sys.monitoring`, with callbacks that are plain functions of C.
#pragma once

#include "hosts/python/vm.hpp"

namespace opscope::python {

/// Its functions need the GIL, and throw with a message for the user.
class MonitoringTool {
public:
    MonitoringTool();

    /// Registers `callback` for an event such as "LINE", and returns the event's bit. An event
    /// without a callback is instrumented all the same.
    long listen(const char* event, vectorcallfunc callback);

    void set_events(long events);

    /// What a callback returns so as not to be called at that op again. It is immortal.
    PyObject* disable() const;

    /// Whether another tool has an id.
    bool has_company() const;

private:
    Owned module_;
    Owned callable_type_;
    int id_ = 0;
};

} // namespace opscope::python
