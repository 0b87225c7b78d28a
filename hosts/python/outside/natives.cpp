#include "hosts/python/outside/natives.hpp"

#include "hosts/python/text.hpp"

namespace opscope::python::outside {
namespace {

constexpr int most_bases = 64;
constexpr int most_methods = 1024;

std::string name_of_type(const Memory& memory, const PyTypeObject* type) {
    return memory.read_c_text(memory.read(&type->tp_name));
}

/// Whether Python code made the type. Its C name is then the text of its `__name__`.
bool is_class(const Memory& memory, const PyTypeObject* type) {
    if ((memory.read(&type->tp_flags) & Py_TPFLAGS_HEAPTYPE) == 0) {
        return false;
    }
    const PyObject* name = memory.read(&as<PyHeapTypeObject>(type)->ht_name);
    const char* c_name = memory.read(&type->tp_name);
    return c_name == at_offset<char>(name, sizeof(PyASCIIObject)) ||
           c_name == memory.read(&as<PyCompactUnicodeObject>(name)->utf8);
}

/// The type that defines `method`, among `type` and its bases; or null.
const PyTypeObject* definer_of(const Memory& memory, const PyMethodDef* method,
                               const PyTypeObject* type) {
    for (int base = 0; type && base < most_bases; ++base, type = memory.read(&type->tp_base)) {
        const PyMethodDef* each = memory.read(&type->tp_methods);
        for (int i = 0; each && i < most_methods && memory.read(&each->ml_name); ++i, ++each) {
            if (each == method) {
                return type;
            }
        }
    }
    return nullptr;
}

/// Numpy keeps a ufunc's name after four numbers, two pointers and two more numbers.
std::string name_of_ufunc(const Memory& memory, const PyObject* ufunc) {
    constexpr std::size_t name = sizeof(PyObject) + 6 * sizeof(int) + 2 * sizeof(void*);
    return qualified("numpy", memory.read_c_text(memory.read(at_offset<const char*>(ufunc, name))));
}

/// Empty unless calling an object of `type` runs native code.
std::string name_of_call_method(const Memory& memory, const PyTypeObject* type) {
    const auto call = memory.read(&type->tp_call);
    for (int base = 0; call && is_class(memory, type); ++base) {
        expect(base < most_bases);
        type = memory.read(&type->tp_base);
    }
    return call && call == memory.read(&type->tp_call)
               ? qualified(name_of_type(memory, type), "__call__")
               : "";
}

} // namespace

void NativeNames::read_ahead(const Memory& memory, const PyObject* callee) {
    PyCFunctionObject function{};
    if (PyObject self{};
        callee && memory.copy(&function, callee, sizeof function) && function.m_self) {
        memory.copy(&self, function.m_self, sizeof self);
    }
}

std::string NativeNames::name_of(const Memory& memory, const PyObject* callee) try {
    std::string type = name_of_type(memory, type_of(memory, callee));
    if (type == "method") {
        callee = memory.read(&as<PyMethodObject>(callee)->im_func);
        type = name_of_type(memory, type_of(memory, callee));
    }
    if (type == "function") {
        return {};
    }
    if (type == "method_descriptor" || type == "wrapper_descriptor") {
        const PyDescrObject method = memory.read(as<PyDescrObject>(callee));
        return qualified(name_of_type(memory, method.d_type), text_of(memory, method.d_name));
    }
    if (type.starts_with("builtin_") || type.ends_with("cython_function_or_method")) {
        return name_of_builtin(memory, memory.read(as<PyCFunctionObject>(callee)));
    }
    if (type == "numpy.ufunc") {
        return name_of_ufunc(memory, callee);
    }
    if (is_a(memory, callee, Py_TPFLAGS_TYPE_SUBCLASS)) {
        return is_class(memory, as<PyTypeObject>(callee))
                   ? ""
                   : name_of_type(memory, as<PyTypeObject>(callee));
    }
    return name_of_call_method(memory, type_of(memory, callee));
} catch (const remote::Unreadable&) { // The op had just returned, and its slots held other things.
    return {};
}

std::string NativeNames::name_of_builtin(const Memory& memory, const PyCFunctionObject& function) {
    constexpr std::size_t most_kept = 10'000;
    const PyObject* self = function.m_self;
    const bool is_of_type = is_a(memory, self, Py_TPFLAGS_TYPE_SUBCLASS);
    const PyTypeObject* type = is_of_type ? as<PyTypeObject>(self)
                               : self     ? type_of(memory, self)
                                          : nullptr;
    if (const auto found = builtins_.find({function.m_ml, type}); found != builtins_.end()) {
        return found->second;
    }
    const PyTypeObject* definer = definer_of(memory, function.m_ml, type);
    const bool has_module = is_a(memory, function.m_module, Py_TPFLAGS_UNICODE_SUBCLASS);
    const std::string owner = definer || is_of_type ? name_of_type(memory, definer ? definer : type)
                              : has_module          ? text_of(memory, function.m_module)
                                                    : "";
    if (builtins_.size() >= most_kept) {
        builtins_.clear();
    }
    std::string name = qualified(owner, memory.read_c_text(memory.read(&function.m_ml->ml_name)));
    return builtins_[{function.m_ml, type}] = std::move(name);
}

} // namespace opscope::python::outside
