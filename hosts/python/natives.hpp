// Tells a callee that is native code from one that is Python, and names it. All need the GIL.
#pragma once

// Python's header must come first.
#include "hosts/python/vm.hpp"

#include "lineinfo/native_cache.hpp"

#include <span>

namespace opscope::python {

/// What tells the callable objects of one native type apart.
enum class Identity : std::uint8_t {
    type,        ///< Nothing: all are named as the type's `__call__`.
    object,      ///< Each is a function that lasts, as a ufunc is.
    first_field, ///< It points to such an object, as in a method wrapper.
    method_def,  ///< They are laid out as builtin functions are, as Cython's are.
    c_function,  ///< Their first field leads to the address of a C function, as in ctypes.
};

/// The native types whose objects have been called; null until one is. It is never destroyed.
inline WordMap<Identity>* identities = nullptr;

/// Those of the module `_opscope`. They begin and end regions, and are none of the program's work.
inline std::span<const PyMethodDef> own_functions;

/// What the call op with this `Op::callee_slot` is about to call. A method takes both its slots.
/// Of a plain function's two, one is null.
inline PyObject* callee_in(const Frame& frame, std::uint16_t callee_slot) {
    const auto* slots = &frame.localsplus[0] + callee_slot;
    PyObject* callee = object_in(slots[object_in(slots[-1]) ? -1 : 0]);
    return PyMethod_Check(callee) ? reinterpret_cast<PyMethodObject*>(callee)->im_func : callee;
}

/// Whether Python code made the type. Only then is its C name the text of its `__name__`.
inline bool is_class(const PyTypeObject* type) {
    if ((type->tp_flags & Py_TPFLAGS_HEAPTYPE) == 0) {
        return false;
    }
    const PyObject* name = reinterpret_cast<const PyHeapTypeObject*>(type)->ht_name;
    const auto* ascii = reinterpret_cast<const PyASCIIObject*>(name);
    return ascii->state.ascii != 0 && ascii->state.compact != 0
               ? word(type->tp_name) == word(ascii + 1)
               : type->tp_name == reinterpret_cast<const PyCompactUnicodeObject*>(name)->utf8;
}

/// The native type whose code runs when `callee` is called; null if Python code does, or none.
inline const PyTypeObject* native_type_of(const PyObject* callee) {
    const PyTypeObject* type = callee->ob_type;
    while (is_class(type)) {
        type = type->tp_base;
    }
    return type->tp_call && type->tp_call == callee->ob_type->tp_call ? type : nullptr;
}

inline NativeKey key_of_builtin(const PyCFunctionObject& function) {
    // Every type's `__new__` has the same definition.
    const bool may_be_new = function.m_ml->ml_flags == (METH_VARARGS | METH_KEYWORDS) &&
                            function.m_self && PyType_Check(function.m_self);
    return word(function.m_ml) + (may_be_new ? word(function.m_self) * hash_multiplier : 0);
}

inline NativeKey key_of_object(const PyObject* callee) {
    const PyTypeObject* type = native_type_of(callee);
    const Identity* identity = type && identities ? identities->find(word(type)) : nullptr;
    const auto* fields = reinterpret_cast<const void* const*>(callee + 1);
    switch (identity ? *identity : Identity::type) {
    case Identity::object:
        return word(callee);
    case Identity::first_field:
    case Identity::method_def:
        return word(fields[0]);
    case Identity::c_function:
        return word(*static_cast<const void* const*>(fields[0]));
    case Identity::type:
        break;
    }
    return type ? word(type) + 1 : 0;
}

/// 0 for Python code. It calls nothing, and so suits a quick call-out. Until `native_key` has met
/// the callee's type, the key may be one that it never gives.
inline NativeKey known_native_key(PyObject* callee) {
    const PyTypeObject* type = callee->ob_type;
    if (type == &PyFunction_Type) {
        return 0;
    }
    if (type == &PyMethodDescr_Type) {
        return word(reinterpret_cast<PyMethodDescrObject*>(callee)->d_method);
    }
    if (type == &PyCFunction_Type || type == &PyCMethod_Type) {
        return key_of_builtin(*reinterpret_cast<PyCFunctionObject*>(callee));
    }
    if ((type->tp_flags & Py_TPFLAGS_TYPE_SUBCLASS) != 0) {
        return is_class(reinterpret_cast<PyTypeObject*>(callee)) ? 0 : word(callee);
    }
    return key_of_object(callee);
}

/// 0 for Python code, and for `own_functions`.
NativeKey native_key(PyObject* callee);

/// For a callee that has a key: `zlib.compress`, `list.append`, `numpy.add`, `sorted`.
std::string native_name(PyObject* callee);

} // namespace opscope::python
