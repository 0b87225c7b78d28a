// Undoes, in a copy, what `sys.monitoring` and the JIT do to bytecode in place from CPython 3.12.
#pragma once

#include "hosts/python/frame_walk.hpp"
#include "hosts/python/opcodes.hpp"

#include <optional>

#if PY_MINOR_VERSION >= 13
#define Py_BUILD_CORE 1
#include <internal/pycore_instruments.h>
#include <internal/pycore_optimizer.h>
#undef Py_BUILD_CORE
#endif

namespace opscope::python {

/// `code` is an address in `Memory`: see `OwnMemory`.
template <class Memory>
class BytecodeRestorer {
public:
    BytecodeRestorer(const Memory& memory, const PyCodeObject* code)
        : memory_(memory), code_(code) {}

    /// Returns false if the code changed as it was read.
    bool restore([[maybe_unused]] std::size_t index, [[maybe_unused]] Unit& unit) const {
#if PY_MINOR_VERSION >= 13
        if (unit.opcode == ENTER_EXECUTOR) {
            return restore_from_executor(index, unit);
        }
#endif
#if PY_MINOR_VERSION >= 12
        // These tables are made before any op refers to them, and last as long as the code.
        if (unit.opcode == INSTRUMENTED_LINE) {
            // The entries were two bytes each, until a patch release of 3.13 put their size in
            // front. The old table starts with 0, since the first op never starts a line.
            const auto* table =
                reinterpret_cast<const std::uint8_t*>(read(&read(&code_->_co_monitoring)->lines));
            const std::uint8_t size = read(table);
            unit.opcode = read(table + (size == 0 ? index * 2 : 1 + index * size));
        }
        if (unit.opcode == INSTRUMENTED_INSTRUCTION) {
            unit.opcode =
                read(read(&read(&code_->_co_monitoring)->per_instruction_opcodes) + index);
        }
#endif
        return true;
    }

private:
    template <class T>
    T read(const T* address) const {
        return memory_.read(address);
    }

#if PY_MINOR_VERSION >= 13
    /// Executors and their array may be freed at any moment, and the array may be null by now.
    bool restore_from_executor(std::size_t index, Unit& unit) const {
        const std::uintptr_t slot = word(read(&code_->co_executors)) +
                                    offsetof(_PyExecutorArray, executors) +
                                    unit.argument * sizeof(void*);
        const void* address = nullptr;
        _PyExecutorObject executor{};
        if (!memory_.copy(&address, reinterpret_cast<const void*>(slot), sizeof address) ||
            !memory_.copy(&executor, address, offsetof(_PyExecutorObject, exit_count))) {
            return false;
        }
        unit = {executor.vm_data.opcode, executor.vm_data.oparg};
        return executor.vm_data.code == code_ && executor.vm_data.index == static_cast<int>(index);
    }
#endif

    const Memory& memory_;
    const PyCodeObject* code_;
};

/// `units`, which is a copy of the bytecode of `code`, with each op that has been overwritten put
/// back. There is none if the code changed as it was read.
template <class Memory>
std::optional<std::vector<Unit>> original_bytecode(const Memory& memory, const PyCodeObject* code,
                                                   std::vector<Unit> units) {
    const BytecodeRestorer restorer(memory, code);
    for (std::size_t index = 0; index < units.size(); index += opcodes[units[index].opcode].size) {
        if (!restorer.restore(index, units[index])) {
            return std::nullopt;
        }
    }
    return units;
}

/// For code of this process. It needs no GIL, only that `code` stays alive.
inline std::optional<std::vector<Unit>> original_bytecode(const PyCodeObject* code) {
    return original_bytecode(OwnMemory{}, code,
                             {bytecode_of(code), bytecode_of(code) + units_in(code)});
}

} // namespace opscope::python
