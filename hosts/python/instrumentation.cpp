#include "hosts/python/instrumentation.hpp"

#include "hosts/python/opcodes.hpp"

#include <algorithm>

#if PY_MINOR_VERSION >= 13
#define Py_BUILD_CORE 1
#include <internal/pycore_instruments.h>
#include <internal/pycore_optimizer.h>
#undef Py_BUILD_CORE
#endif

namespace opscope::python {
namespace {

#if PY_MINOR_VERSION >= 12
// The table's entries were two bytes each, until a patch release of 3.13 put their size in front.
// The old table starts with 0, since the first op never starts a line.
std::uint8_t opcode_under_line_hook(const _PyCoMonitoringData& data, std::size_t index) {
    const auto* table = reinterpret_cast<const std::uint8_t*>(data.lines);
    return table[0] == 0 ? table[index * 2] : table[1 + index * table[0]];
}
#endif

#if PY_MINOR_VERSION >= 13
/// Executors and their array may be freed at any moment, so the kernel reads them.
bool restore_from_executor(const PyCodeObject* code, std::size_t index, Unit& unit) {
    const std::uintptr_t slot = reinterpret_cast<std::uintptr_t>(code->co_executors) +
                                offsetof(_PyExecutorArray, executors) +
                                unit.argument * sizeof(void*);
    const void* address = nullptr;
    _PyExecutorObject executor{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the array may be null by now.
    if (!copy_through_kernel(&address, reinterpret_cast<const void*>(slot), sizeof address) ||
        !copy_through_kernel(&executor, address, offsetof(_PyExecutorObject, exit_count))) {
        return false;
    }
    unit = {executor.vm_data.opcode, executor.vm_data.oparg};
    return executor.vm_data.code == code && executor.vm_data.index == static_cast<int>(index);
}
#endif

bool restore([[maybe_unused]] const PyCodeObject* code, [[maybe_unused]] std::size_t index,
             [[maybe_unused]] Unit& unit) {
#if PY_MINOR_VERSION >= 13
    if (unit.opcode == ENTER_EXECUTOR) {
        return restore_from_executor(code, index, unit);
    }
#endif
#if PY_MINOR_VERSION >= 12
    // These tables are made before any op refers to them, and last as long as the code.
    if (unit.opcode == INSTRUMENTED_LINE) {
        unit.opcode = opcode_under_line_hook(*code->_co_monitoring, index);
    }
    if (unit.opcode == INSTRUMENTED_INSTRUCTION) {
        unit.opcode = code->_co_monitoring->per_instruction_opcodes[index];
    }
#endif
    return true;
}

} // namespace

std::optional<std::vector<Unit>> original_bytecode(const PyCodeObject* code) {
    std::vector<Unit> units(bytecode_of(code), bytecode_of(code) + units_in(code));
    for (std::size_t index = 0; index < units.size(); index += opcodes[units[index].opcode].size) {
        if (!restore(code, index, units[index])) {
            return std::nullopt;
        }
    }
    return units;
}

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
