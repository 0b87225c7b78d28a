#include "hosts/python/names.hpp"

#include "hosts/python/text.hpp"

#include <unistd.h>

namespace opscope::python {

std::string text_of(PyObject* string) {
    const std::size_t width = PyUnicode_KIND(string);
    const std::string_view letters(static_cast<const char*>(PyUnicode_DATA(string)),
                                   PyUnicode_GET_LENGTH(string) * width);
    return PyUnicode_IS_ASCII(string) ? std::string(letters) : utf8_of(letters, width);
}

std::string module_imported(std::string_view event, PyObject* arguments) {
    if (event != "import" || PyTuple_GET_SIZE(arguments) == 0) {
        return {};
    }
    PyObject* name = PyTuple_GET_ITEM(arguments, 0);
    return PyUnicode_Check(name) ? text_of(name) : std::string();
}

// A new thread is not yet in `threading`'s table, but its outermost frame has it as `self`.
std::string thread_name(const PyThreadState* state, const Frame* first) {
    if (first != nullptr && text_of(code_of(*first)->co_qualname) == "Thread._bootstrap") {
        const KeepException keep;
        const Owned key(PyUnicode_FromString("_name"));
        PyObject* self = object_in(first->localsplus[0]);
        const Owned name(key && self ? PyObject_GenericGetAttr(self, key.get()) : nullptr);
        if (name && PyUnicode_Check(name.get())) {
            return text_of(name.get());
        }
    }
    const bool is_main = state->native_thread_id == static_cast<unsigned long>(getpid());
    return is_main ? "MainThread" : "thread " + std::to_string(state->id);
}

} // namespace opscope::python
