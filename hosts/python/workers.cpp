#include "hosts/python/workers.hpp"

#include "hosts/python/names.hpp"
#include "hosts/python/profiler.hpp"

#include <unistd.h>

#include <chrono>
#include <filesystem>

namespace opscope::python {
namespace {

constexpr const char* starter_name = "spawnv_passfds";

/// Statements to put before a worker's own; null if workers need none. It is never freed.
PyObject* preamble = nullptr;

Owned bytes_from(const std::string& text) {
    return Owned(PyBytes_FromString(text.c_str()));
}

/// The resource tracker is started in the same way, but runs none of the program's code.
bool is_command_of_worker(PyObject* word) {
    const std::string text = PyUnicode_Check(word) ? text_of(word) : "";
    return text.find("from multiprocessing.spawn import") != std::string::npos ||
           text.find("from multiprocessing.forkserver import") != std::string::npos;
}

bool is_own_interpreter(PyObject* path) {
    PyObject* own = PySys_GetObject("executable");
    PyObject* decoded = nullptr;
    const Owned owner(PyUnicode_FSDecoder(path, &decoded) != 0 ? decoded : nullptr);
    return owner && own != nullptr && PyUnicode_Compare(decoded, own) == 0;
}

/// A copy of a command line with the preamble in it; null if it is to stay as it is.
Owned with_preamble(PyObject* path, PyObject* command_line) {
    const KeepException keep;
    Owned words(PySequence_List(command_line));
    for (Py_ssize_t i = 0; words && i < PyList_GET_SIZE(words.get()); ++i) {
        PyObject* word = PyList_GET_ITEM(words.get(), i);
        if (!is_command_of_worker(word)) {
            continue;
        }
        if (!is_own_interpreter(path)) {
            profiler().session().warn(
                "multiprocessing starts another interpreter, whose workers are not recorded");
            break;
        }
        PyObject* command = PyUnicode_Concat(preamble, word);
        return command && PyList_SetItem(words.get(), i, command) == 0 ? std::move(words) : nullptr;
    }
    return nullptr;
}

/// Stands in for `original`, which is `multiprocessing.util.spawnv_passfds(path, args, passfds)`.
PyObject* start_worker(PyObject* original, PyObject* arguments, PyObject* keywords) {
    if (PyTuple_GET_SIZE(arguments) == 3) {
        PyObject* path = PyTuple_GET_ITEM(arguments, 0);
        Owned words;
        guard([&] { words = with_preamble(path, PyTuple_GET_ITEM(arguments, 1)); });
        if (words) {
            return PyObject_CallFunctionObjArgs(original, path, words.get(),
                                                PyTuple_GET_ITEM(arguments, 2), nullptr);
        }
    }
    return PyObject_Call(original, arguments, keywords);
}

/// Readers tell a run's files by this name. Only `opscope run` has given it one already.
std::string name_run(Session& session) {
    std::string run = session.settings().run;
    if (run.empty()) {
        const auto now = std::chrono::system_clock::now().time_since_epoch();
        run = std::to_string(getpid()) + ":" + std::to_string(now.count());
        session.note("run", run);
    }
    return run;
}

/// The program may be in another folder by the time it starts a worker.
std::string absolute_output(const Settings& settings) {
    std::string output =
        settings.output.empty() ? settings.default_output(getpid()) : settings.output;
    std::error_code error;
    const std::string absolute = std::filesystem::absolute(output, error);
    return settings.writes_to_stream() || error ? output : absolute;
}

} // namespace

void reach_workers(const std::string& folder) {
    Session& session = profiler().session();
    if (!session.settings().children) {
        return;
    }
    const KeepException keep;
    const Owned folder_name(PyUnicode_DecodeFSDefault(folder.c_str()));
    const Owned folder_bytes = bytes_from(folder);
    const Owned output = bytes_from(absolute_output(session.settings()));
    const Owned run = bytes_from(name_run(session));
    if (folder_name && folder_bytes && output && run) {
        preamble = PyUnicode_FromFormat(
            "import sys; sys.path.insert(0, %A); __import__('opscope'); del sys.path[0]; "
            "sys.modules['_opscope'].join_run(%A, %A, %A); ",
            folder_name.get(), folder_bytes.get(), output.get(), run.get());
    }
}

void wrap_start_of_workers() {
    static PyMethodDef definition{
        starter_name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(start_worker)),
        METH_VARARGS | METH_KEYWORDS, nullptr};
    if (preamble == nullptr) {
        return;
    }
    const KeepException keep;
    PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), "multiprocessing.util");
    const Owned original(module ? PyObject_GetAttrString(module, starter_name) : nullptr);
    if (original && PyFunction_Check(original.get())) {
        if (const Owned wrapper{PyCFunction_New(&definition, original.get())}) {
            PyObject_SetAttrString(module, starter_name, wrapper.get());
        }
    }
}

} // namespace opscope::python
