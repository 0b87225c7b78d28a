#include "hosts/python/instrumentation.hpp"

#include <algorithm>

#if PY_MINOR_VERSION >= 13
#define Py_BUILD_CORE 1
#include <internal/pycore_instruments.h>
#undef Py_BUILD_CORE
#endif

namespace opscope::python {

void keep_op_listeners([[maybe_unused]] PyCodeObject* code) {
#if PY_MINOR_VERSION >= 12
    constexpr int instruction_event = 6;
    _PyCoMonitoringData* data = code->_co_monitoring;
    if (data == nullptr || data->per_instruction_tools != nullptr) {
        return;
    }
    if (auto* table = static_cast<std::uint8_t*>(PyMem_Malloc(units_in(code)))) {
        std::fill_n(table, units_in(code), data->active_monitors.tools[instruction_event]);
        data->per_instruction_tools = table;
    }
#endif
}

} // namespace opscope::python
