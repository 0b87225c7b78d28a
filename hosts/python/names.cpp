#include "hosts/python/names.hpp"

#include <unistd.h>

namespace opscope::python {
namespace {

void append_utf8(std::string& text, Py_UCS4 letter) {
    const bool escaped_byte = letter >= 0xdc80 && letter <= 0xdcff;
    if (letter < 0x80 || escaped_byte) {
        text += static_cast<char>(letter);
        return;
    }
    int tail = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    text += static_cast<char>(0xff80U >> tail | letter >> 6 * tail);
    while (tail-- > 0) {
        text += static_cast<char>(0x80 | (letter >> 6 * tail & 0x3f));
    }
}

} // namespace

std::string text_of(PyObject* string) {
    const auto length = static_cast<std::size_t>(PyUnicode_GET_LENGTH(string));
    if (PyUnicode_IS_ASCII(string)) {
        return {static_cast<const char*>(PyUnicode_DATA(string)), length};
    }
    std::string text;
    for (std::size_t i = 0; i < length; ++i) {
        append_utf8(text, PyUnicode_READ_CHAR(string, static_cast<Py_ssize_t>(i)));
    }
    return text;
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
