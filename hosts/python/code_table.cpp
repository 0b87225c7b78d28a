#include "hosts/python/code_table.hpp"

#include "hosts/python/names.hpp"

namespace opscope::python {

const Code& CodeTable::add(PyCodeObject* object, const Unit* units) {
    return *(codes_[word(object)] = std::make_unique<Code>(object, units));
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
