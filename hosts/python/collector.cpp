#include "hosts/python/collector.hpp"

namespace opscope::python {

// The layout may change between two releases that share a module, so the fields are tried out.
Collector::Collector() {
    const bool was_enabled = PyGC_Enable() != 0;
    const bool shows_enabled = *fields_.is_enabled == 1;
    PyGC_Disable();
    const void* holder = nullptr;
    is_visible_ = shows_enabled && *fields_.is_enabled == 0 &&
                  copy_through_kernel(&holder, fields_.last_holder_of_gil, sizeof holder) &&
                  holder == PyThreadState_Get();
    if (was_enabled) {
        PyGC_Enable();
    }
}

bool Collector::is_run_by(const PyThreadState* state) const {
    return is_visible_ && __atomic_load_n(fields_.is_collecting, __ATOMIC_RELAXED) != 0 &&
           __atomic_load_n(fields_.last_holder_of_gil, __ATOMIC_RELAXED) == state;
}

} // namespace opscope::python
