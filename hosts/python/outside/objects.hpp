// Reads the plain objects of a CPython in another process. All throw `remote::Unreadable`.
#pragma once

#include "hosts/python/vm.hpp"
#include "remote/memory.hpp"

namespace opscope::python::outside {

using remote::at_offset;
using remote::expect;
using remote::Memory;

template <class T>
const T* as(const void* object) {
    return static_cast<const T*>(object);
}

inline const PyTypeObject* type_of(const Memory& memory, const void* object) {
    return memory.read(&as<PyObject>(object)->ob_type);
}

/// `flag` is such as `Py_TPFLAGS_UNICODE_SUBCLASS`.
inline bool is_a(const Memory& memory, const void* object, unsigned long flag) {
    return object && (memory.read(&type_of(memory, object)->tp_flags) & flag) != 0;
}

std::string text_of(const Memory& memory, const PyObject* string);
std::string bytes_of(const Memory& memory, const PyObject* bytes);

/// An attribute that an instance of a class holds itself. Null if it has none, or has been given a
/// dictionary.
const PyObject* attribute_of(const Memory& memory, const PyObject* object, std::string_view name);

} // namespace opscope::python::outside
