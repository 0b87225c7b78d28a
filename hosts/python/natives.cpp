#include "hosts/python/natives.hpp"

#include "hosts/python/names.hpp"
#include "hosts/python/text.hpp"

#include <array>

namespace opscope::python {
namespace {

struct KnownType {
    std::string_view name_ending;
    Identity identity;
    std::string_view module; ///< For its objects' names, if they do not say.
};

constexpr std::array known_types{
    KnownType{"wrapper_descriptor", Identity::object, ""},
    KnownType{"method-wrapper", Identity::first_field, ""},
    KnownType{"numpy.ufunc", Identity::object, "numpy"},
    KnownType{"._ArrayFunctionDispatcher", Identity::object, "numpy"},
    KnownType{"nanobind.nb_func", Identity::object, ""},
    KnownType{"nanobind.nb_method", Identity::object, ""},
    KnownType{"cython_function_or_method", Identity::method_def, ""},
    KnownType{"fused_cython_function", Identity::object, ""},
    KnownType{"CFuncPtr", Identity::c_function, "ctypes"},
};

KnownType row_of(const PyTypeObject* type) {
    for (KnownType row : known_types) {
        if (std::string_view(type->tp_name).ends_with(row.name_ending)) {
            // Under the limited API, Cython lays its functions out otherwise.
            const bool fits = row.identity != Identity::method_def ||
                              type->tp_vectorcall_offset == offsetof(PyCFunctionObject, vectorcall);
            row.identity = fits ? row.identity : Identity::object;
            return row;
        }
    }
    return {"", Identity::type, ""};
}

/// Empty if there is no such text. It goes round any `__getattr__`.
std::string attribute_of(PyObject* object, const char* name) {
    const KeepException keep;
    const NoCollection no_collection;
    const Owned key(PyUnicode_FromString(name));
    const Owned value(key ? PyObject_GenericGetAttr(object, key.get()) : nullptr);
    return value && PyUnicode_Check(value.get()) ? text_of(value.get()) : "";
}

/// The type that defines `method`, among `type` and those that it inherits from; or null.
const PyTypeObject* definer_of(const PyMethodDef* method, const PyTypeObject* type) {
    for (Py_ssize_t i = 0; type->tp_mro && i < PyTuple_GET_SIZE(type->tp_mro); ++i) {
        const auto* base = reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(type->tp_mro, i));
        for (const PyMethodDef* each = base->tp_methods; each && each->ml_name; ++each) {
            if (each == method) {
                return base;
            }
        }
    }
    return nullptr;
}

/// A bound method has the name that it has when it is called through its type.
std::string owner_of(const PyCFunctionObject& function) {
    PyObject* self = function.m_self;
    if (self && PyModule_Check(self)) {
        return attribute_of(self, "__name__");
    }
    const auto* as_type =
        self && PyType_Check(self) ? reinterpret_cast<PyTypeObject*>(self) : nullptr;
    const PyTypeObject* type = as_type ? definer_of(function.m_ml, as_type) : nullptr;
    type = type || !self ? type : definer_of(function.m_ml, Py_TYPE(self));
    if (type || as_type) {
        return (type ? type : as_type)->tp_name;
    }
    if (function.m_module && PyUnicode_Check(function.m_module)) {
        return text_of(function.m_module);
    }
    return self && !is_class(Py_TYPE(self)) ? Py_TYPE(self)->tp_name : "";
}

std::string name_of_object(PyObject* callee) {
    const PyTypeObject* type = native_type_of(callee);
    const KnownType row = row_of(type);
    if (row.identity == Identity::type) {
        return qualified(type->tp_name, "__call__");
    }
    std::string name = attribute_of(callee, "__qualname__");
    name = name.empty() ? attribute_of(callee, "__name__") : name;
    const std::string module = attribute_of(callee, "__module__");
    return qualified(module.empty() ? row.module : module, name.empty() ? "<unnamed>" : name);
}

} // namespace

NativeKey native_key(PyObject* callee) {
    if (PyCFunction_CheckExact(callee) &&
        word(reinterpret_cast<PyCFunctionObject*>(callee)->m_ml) - word(own_functions.data()) <
            own_functions.size_bytes()) {
        return 0;
    }
    NativeKey key = known_native_key(callee);
    const PyTypeObject* type = key == 0 ? nullptr : native_type_of(callee);
    if (type && key == word(type) + 1 && !(identities && identities->find(word(type)))) {
        identities = identities ? identities : new WordMap<Identity>;
        (*identities)[word(type)] = row_of(type).identity;
        key = known_native_key(callee);
    }
    return key;
}

std::string native_name(PyObject* callee) {
    if (Py_IS_TYPE(callee, &PyMethodDescr_Type)) {
        const auto& method = *reinterpret_cast<PyMethodDescrObject*>(callee);
        return qualified(PyDescr_TYPE(callee)->tp_name, method.d_method->ml_name);
    }
    if (PyCFunction_CheckExact(callee) || PyCMethod_CheckExact(callee)) {
        const auto& function = *reinterpret_cast<PyCFunctionObject*>(callee);
        return qualified(owner_of(function), function.m_ml->ml_name);
    }
    return PyType_Check(callee) ? reinterpret_cast<PyTypeObject*>(callee)->tp_name
                                : name_of_object(callee);
}

} // namespace opscope::python
