#include "hosts/python/names.hpp"

#include "hosts/python/text.hpp"

#include <unistd.h>

#include <optional>

namespace opscope::python {
namespace {

bool is_main_thread(const PyThreadState* state) {
    return state->native_thread_id == static_cast<unsigned long>(getpid());
}

/// A new thread is not yet in `threading`'s table, but its outermost frame has it as `self`.
std::optional<std::string> name_given_by_threading(const Frame* first) {
    if (first == nullptr || text_of(code_of(*first)->co_qualname) != "Thread._bootstrap") {
        return {};
    }
    const KeepException keep;
    const Owned key(PyUnicode_FromString("_name"));
    PyObject* self = object_in(first->localsplus[0]);
    const Owned name(key && self ? PyObject_GenericGetAttr(self, key.get()) : nullptr);
    return name && PyUnicode_Check(name.get()) ? std::optional(text_of(name.get())) : std::nullopt;
}

} // namespace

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

std::string thread_name(const PyThreadState* state, const Frame* first) {
    if (auto given = name_given_by_threading(first)) {
        return std::move(*given);
    }
    return is_main_thread(state) ? "MainThread" : "thread " + std::to_string(state->id);
}

std::vector<std::string> unnamed_threads() {
    const PyThreadState* own = PyThreadState_Get();
    std::vector<std::string> names;
    for (PyThreadState* state = first_thread(); state != nullptr;
         state = PyThreadState_Next(state)) {
        const Frame* first = outermost(current_frame(state));
        if (state != own && first && !is_main_thread(state) && !name_given_by_threading(first)) {
            names.push_back(thread_name(state, first));
        }
    }
    return names;
}

} // namespace opscope::python
