#include "hosts/python/code_table.hpp"

#include "hosts/python/names.hpp"

#include <algorithm>

namespace opscope::python {
namespace {

std::string_view bytes_of(PyObject* bytes) {
    return {PyBytes_AS_STRING(bytes), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes))};
}

/// The functions of `os` and `signal` that can end the process with no exit handler.
bool is_fatal_name(PyObject* name) {
    static constexpr std::array names{"_exit", "abort",  "execv",        "execve",
                                      "kill",  "killpg", "pthread_kill", "raise_signal"};
    return std::ranges::any_of(
        names, [&](const char* each) { return PyUnicode_CompareWithASCIIString(name, each) == 0; });
}

} // namespace

const Code& CodeTable::add(PyCodeObject* object, const Unit* units) {
    const auto is_fatal = [names = object->co_names](std::size_t index) {
        return index < static_cast<std::size_t>(PyTuple_GET_SIZE(names)) &&
               is_fatal_name(PyTuple_GET_ITEM(names, index));
    };
    const CodeParts parts{object,
                          *object,
                          units,
                          text_of(object->co_name),
                          bytes_of(object->co_linetable),
                          bytes_of(object->co_exceptiontable),
                          is_fatal};
    return *(codes_[word(object)] = std::make_unique<Code>(parts));
}

bool CodeTable::remove(const PyCodeObject* object) {
    files_.erase(word(object));
    return codes_.erase(word(object));
}

void CodeTable::set_file(const PyCodeObject* object, const std::string& file) {
    for (std::vector<const PyCodeObject*> waiting{object}; !waiting.empty();) {
        const PyCodeObject* next = waiting.back();
        waiting.pop_back();
        files_[word(next)] = file;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(next->co_consts); ++i) {
            if (PyObject* constant = PyTuple_GET_ITEM(next->co_consts, i); PyCode_Check(constant)) {
                waiting.push_back(reinterpret_cast<PyCodeObject*>(constant));
            }
        }
    }
}

std::string CodeTable::file_of(const PyCodeObject* object) const {
    const std::string* found = files_.find(word(object));
    return found ? *found : text_of(object->co_filename);
}

} // namespace opscope::python
