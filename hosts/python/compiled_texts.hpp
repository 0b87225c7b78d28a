// Pairs the code that `exec` and `eval` run with the text that it was compiled from. CPython keeps
// no such text, but shows it to audit hooks.
#pragma once

#include "hosts/python/vm.hpp"

#include <map>
#include <optional>

namespace opscope::python {

class CompiledTexts {
public:
    struct Text {
        std::string origin; ///< Such as `<string> (setup.py:12)`.
        std::string text;
    };

    /// The audit event `compile`.
    void compiling(PyObject* source, PyObject* file);

    /// The text of `code`, which is about to run, unless there is doubt about which it is.
    std::optional<Text> take(const PyCodeObject* code);

private:
    struct Latest {
        Text text;
        const Frame* frame = nullptr;
        const Unit* pc = nullptr;
        std::size_t untaken = 0;
    };

    std::map<std::string, Latest> by_file_;
};

} // namespace opscope::python
