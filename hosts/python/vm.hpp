// CPython's private frames, with the same functions to read them on 3.11 to 3.15.
#pragma once

// Its own test for these fails under clang-tidy.
#define _Py_USE_GCC_BUILTIN_ATOMICS 1 // NOLINT(*-reserved-identifier,cert-dcl*,*-identifier-naming)
#include <Python.h>

#if PY_VERSION_HEX < 0x030b0000 || PY_VERSION_HEX >= 0x03100000 || defined(Py_GIL_DISABLED)
#error "opscope needs CPython 3.11 to 3.15, with the GIL"
#endif

#define Py_BUILD_CORE 1
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#else
#include <internal/pycore_frame.h>
#endif
#undef Py_BUILD_CORE
#include <opcode.h>

#include <cstdint>
#include <memory>
#include <string>

namespace opscope::python {

using Frame = _PyInterpreterFrame;

/// Two bytes of bytecode: an instruction, or part of one's inline cache.
struct Unit {
    std::uint8_t opcode;
    std::uint8_t argument;
};

struct Release {
    void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

#if PY_MINOR_VERSION >= 14
inline PyObject* object_in(_PyStackRef slot) {
    constexpr std::uintptr_t tags = 3;
    return reinterpret_cast<PyObject*>(slot.bits & ~tags); // NOLINT(performance-no-int-to-ptr)
}
#else
inline PyObject* object_in(PyObject* slot) {
    return slot;
}
#endif

inline Frame& frame_at(std::uintptr_t address) {
    return *reinterpret_cast<Frame*>(address); // NOLINT(performance-no-int-to-ptr)
}

inline PyCodeObject* code_of(const Frame& frame) {
#if PY_MINOR_VERSION >= 13
    return reinterpret_cast<PyCodeObject*>(object_in(frame.f_executable));
#else
    return frame.f_code;
#endif
}

inline const Unit* bytecode_of(const PyCodeObject* code) {
    return reinterpret_cast<const Unit*>(code->co_code_adaptive);
}

inline std::size_t units_in(const PyCodeObject* code) {
    return static_cast<std::size_t>(code->ob_base.ob_size);
}

/// Before 3.13 this may be within the op's cache, or one unit before the first op.
inline const Unit* pc_of(const Frame& frame) {
#if PY_MINOR_VERSION >= 13
    return reinterpret_cast<const Unit*>(frame.instr_ptr);
#else
    return reinterpret_cast<const Unit*>(frame.prev_instr);
#endif
}

inline Frame* current_frame(const PyThreadState* state) {
#if PY_MINOR_VERSION >= 13
    return state->current_frame;
#else
    return state->cframe->current_frame;
#endif
}

inline PyThreadState* first_thread() {
    return PyInterpreterState_ThreadHead(PyInterpreterState_Main());
}

/// Any thread may ask.
inline bool holds_gil(const PyThreadState* state) {
#if PY_MINOR_VERSION >= 12
    return state->_status.active != 0;
#else
    return _PyThreadState_UncheckedGet() == state;
#endif
}

/// From 3.12, a frame with no code of the program's stands where C entered the interpreter.
/// From 3.15 there is one under all others too.
inline bool is_shim(const Frame& frame) {
    return frame.owner > FRAME_OWNED_BY_FRAME_OBJECT;
}

/// From 3.13, a frame that never starts checks what `__init__` returns.
inline bool is_init_shim(const Frame& frame) {
    const PyCodeObject* code = code_of(frame);
    return PY_MINOR_VERSION >= 13 && !is_shim(frame) &&
           static_cast<std::size_t>(code->_co_firsttraceable) >= units_in(code);
}

/// The program's frame under this one, which may not have started yet; or null.
inline const Frame* caller_of(const Frame& frame) {
    const Frame* caller = frame.previous;
    const bool is_added =
        PY_MINOR_VERSION >= 12 && caller && (is_shim(*caller) || is_init_shim(*caller));
    return is_added ? caller->previous : caller;
}

inline bool is_called_from_c(const Frame& frame) {
#if PY_MINOR_VERSION >= 12
    return frame.previous == nullptr || is_shim(*frame.previous);
#else
    return frame.is_entry;
#endif
}

/// The first ops set up cells and generators. From 3.15, those of a generator expression have a
/// RESUME of their own, and get its iterator.
inline bool is_before_start(const Frame& frame, const void* pc) {
    const PyCodeObject* code = code_of(frame);
    return pc < bytecode_of(code) + code->_co_firsttraceable;
}

/// `frame` or its nearest caller that has started, which is when hooks are told of it; or null.
inline Frame* started(Frame* frame) {
    const auto has_started = [](const Frame& each) {
        return each.owner == FRAME_OWNED_BY_GENERATOR || !is_before_start(each, pc_of(each));
    };
    while (frame != nullptr && (is_shim(*frame) || !has_started(*frame))) {
        frame = frame->previous;
    }
    return frame;
}

/// Whether the running interpreter lays its frames out as the headers said.
bool layout_fits();

/// Reads memory that may be unmapped. Returns whether it could.
bool copy_through_kernel(void* to, const void* from, std::size_t size);

/// The first frame of the stack that holds `frame`, which may be null.
const Frame* outermost(const Frame* frame);

/// A collection runs the program's finalizers, which may let another thread in.
class NoCollection {
public:
    NoCollection() = default;
    NoCollection(const NoCollection&) = delete;
    NoCollection& operator=(const NoCollection&) = delete;
    ~NoCollection() {
        if (was_enabled_) {
            PyGC_Enable();
        }
    }

private:
    bool was_enabled_ = PyGC_Disable() != 0;
};

/// Sets aside the exception that is being raised, and drops any that our own calls raise.
class KeepException {
public:
    KeepException() { PyErr_Fetch(&type_, &value_, &traceback_); }
    KeepException(const KeepException&) = delete;
    KeepException& operator=(const KeepException&) = delete;
    ~KeepException() { PyErr_Restore(type_, value_, traceback_); }

private:
    PyObject* type_ = nullptr;
    PyObject* value_ = nullptr;
    PyObject* traceback_ = nullptr;
};

} // namespace opscope::python
