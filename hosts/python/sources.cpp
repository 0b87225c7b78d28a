#include "hosts/python/sources.hpp"

#include "hosts/python/names.hpp"
#include "hosts/python/unrecorded.hpp"

namespace opscope::python {
namespace {

std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    return line;
}

/// Null if the module has not been imported, or has no such global.
PyObject* global_of(PyObject* module, const char* name) {
    return module && PyModule_Check(module) ? PyDict_GetItemString(PyModule_GetDict(module), name)
                                            : nullptr;
}

std::optional<std::string> text_if_string(PyObject* object) {
    return object && PyUnicode_Check(object) ? std::optional(text_of(object)) : std::nullopt;
}

} // namespace

// `tokenize` would do this, but importing it could run a module of the program's that has its name.
// So each line is compiled as a `type: ignore` comment, whose text the syntax tree keeps.
std::optional<std::string> decoded_by_compiler(std::string_view bytes) {
    std::string program; // It starts with the comments that may declare an encoding.
    std::string_view rest = bytes;
    for (int i = 0; i < 2; ++i) {
        const std::string_view line = take_line(rest);
        if (const std::size_t first = line.find_first_not_of(" \t\f");
            first != std::string::npos && line[first] != '#') {
            break;
        }
        program.append(line) += '\n';
    }
    if (program.find("coding") == std::string::npos || program.find("utf-8") != std::string::npos) {
        return std::nullopt;
    }
    for (rest = bytes; !rest.empty();) {
        program.append("pass # type: ignore:").append(take_line(rest)) += '\n';
    }
    const Unrecorded unrecorded;
    PyCompilerFlags flags{PyCF_ONLY_AST | PyCF_TYPE_COMMENTS, PY_MINOR_VERSION};
    const Owned tree(Py_CompileStringFlags(program.c_str(), "<opscope>", Py_file_input, &flags));
    const Owned comments(tree ? PyObject_GetAttrString(tree.get(), "type_ignores") : nullptr);
    if (!comments) {
        return std::nullopt;
    }
    std::string text;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(comments.get()); ++i) {
        const Owned tag(PyObject_GetAttrString(PyList_GET_ITEM(comments.get(), i), "tag"));
        if (const std::string line = text_if_string(tag.get()).value_or("");
            line.starts_with(':')) {
            text.append(line, 1) += '\n';
        }
    }
    return text;
}

// An entry is the size, the time of the file, the lines and the name. It has no time unless it was
// read from a file.
std::optional<std::string> text_in_linecache(PyObject* file) {
    PyObject* cache =
        global_of(PyDict_GetItemString(PyImport_GetModuleDict(), "linecache"), "cache");
    PyObject* entry = cache && PyDict_Check(cache) ? PyDict_GetItem(cache, file) : nullptr;
    if (!entry || !PyTuple_Check(entry) || PyTuple_GET_SIZE(entry) != 4 ||
        PyTuple_GET_ITEM(entry, 1) != Py_None || !PyList_Check(PyTuple_GET_ITEM(entry, 2))) {
        return std::nullopt;
    }
    std::string text;
    PyObject* lines = PyTuple_GET_ITEM(entry, 2);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(lines); ++i) {
        const std::string line = text_if_string(PyList_GET_ITEM(lines, i)).value_or("");
        text.append(line).append(line.ends_with('\n') ? "" : "\n");
    }
    return text;
}

std::optional<std::string> text_from_loader() {
    // importlib's own loaders run a module through one more function.
    const Frame* frame = started(current_frame(PyThreadState_Get()));
    if (frame && text_of(code_of(*frame)->co_name) == "_call_with_frames_removed") {
        frame = started(frame->previous);
    }
    if (!frame || text_of(code_of(*frame)->co_name) != "exec_module" ||
        code_of(*frame)->co_argcount != 2) {
        return std::nullopt;
    }
    PyObject* loader = object_in(frame->localsplus[0]);
    PyObject* name = global_of(object_in(frame->localsplus[1]), "__name__");
    const Unrecorded unrecorded;
    const Owned text(loader && name ? PyObject_CallMethod(loader, "get_source", "O", name)
                                    : nullptr);
    return text_if_string(text.get());
}

std::vector<std::string> files_of_modules() {
    std::vector<std::string> files;
    PyObject* module = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(PyImport_GetModuleDict(), &at, nullptr, &module) != 0;) {
        if (auto file = text_if_string(global_of(module, "__file__"));
            file && !file->ends_with(".so")) {
            files.push_back(std::move(*file));
        }
    }
    return files;
}

} // namespace opscope::python
