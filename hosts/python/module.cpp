// The extension module `_opscope`, on which opscope.py and the start-up hook are built.
#include "hosts/python/names.hpp"
#include "hosts/python/natives.hpp"
#include "hosts/python/profiler.hpp"
#include "hosts/python/workers.hpp"
#include "runcore/session/refuse.hpp"

namespace opscope::python {
namespace {

bool waits_for_program = false;
/// The profile is a temporary file, from which each recording cuts its own.
bool is_scratch = false;

/// Where this module is. It is set only if children will not find it through the environment.
std::string& module_folder() {
    static std::string folder;
    return folder;
}

bool in_main_interpreter() {
    return PyInterpreterState_Get() == PyInterpreterState_Main();
}

void begin_program() {
    open_or_refuse([] {
        if (Profiler::instance() == nullptr) {
            Profiler::open("");
        }
        if (!module_folder().empty()) {
            guard([] { reach_workers(module_folder()); });
        }
        if (!profiler().session().settings().paused) {
            profiler().begin_region();
        }
    });
}

int audit(const char* name, PyObject* arguments, void* /*unused*/) {
    const std::string_view event(name);
    if (waits_for_program && event.starts_with("cpython.run_") && in_main_interpreter()) {
        waits_for_program = false;
        begin_program();
    } else if (Profiler::instance() != nullptr && in_main_interpreter()) {
        guard([&] {
            profiler().audit(event, arguments);
            if (module_imported(event, arguments).starts_with("multiprocessing.")) {
                wrap_start_of_workers();
            }
        });
    }
    return 0;
}

PyCFunction python_start_thread = nullptr;

PyObject* start_thread(PyObject* module, PyObject* arguments) {
    audit("_thread.start_new_thread", arguments, nullptr);
    return python_start_thread(module, arguments);
}

/// 3.11 lacks this event. Its functions stay the same objects, since `threading` may hold one.
void add_event_for_new_threads() {
    static std::array<PyMethodDef, 2> definitions;
    const KeepException keep;
    const Owned module(PyImport_ImportModule("_thread"));
    PyMethodDef* definition = definitions.data();
    for (const char* name : {"start_new_thread", "start_new"}) {
        const Owned found(module ? PyObject_GetAttrString(module.get(), name) : nullptr);
        if (found && PyCFunction_Check(found.get()) &&
            PyCFunction_GetFlags(found.get()) == METH_VARARGS) {
            auto* function = reinterpret_cast<PyCFunctionObject*>(found.get());
            *definition = *function->m_ml;
            python_start_thread = std::exchange(definition->ml_meth, start_thread);
            function->m_ml = definition++;
        }
    }
}

void listen_to_audits() {
    static bool listening = false;
    if (listening) {
        return;
    }
    if (PySys_AddAuditHook(audit, nullptr) != 0) {
        PyErr_Clear();
        throw std::runtime_error("an audit hook of the program's refused ours");
    }
    listening = true;
    if (PY_MINOR_VERSION == 11) {
        add_event_for_new_threads();
    }
}

/// Runs `action`, and turns what it throws into a Python exception.
template <class Action>
PyObject* guarded(Action action) {
    try {
        if (in_main_interpreter()) {
            action();
        }
        Py_RETURN_NONE;
    } catch (const std::bad_alloc&) {
        tell_not_profiled("out of memory");
        Py_RETURN_NONE;
    } catch (const std::invalid_argument& error) {
        return PyErr_Format(PyExc_ValueError, "opscope: %s", error.what());
    } catch (const std::system_error& error) {
        return PyErr_Format(PyExc_OSError, "opscope: %s", error.what());
    } catch (const std::exception& error) {
        return PyErr_Format(PyExc_RuntimeError, "opscope: %s", error.what());
    }
}

PyObject* await_program(PyObject* /*unused*/, PyObject* arguments) {
    PyObject* folder = nullptr;
    if (PyArg_ParseTuple(arguments, "|U", &folder) == 0) {
        return nullptr;
    }
    return guarded([&] {
        listen_to_audits();
        module_folder() = folder ? text_of(folder) : "";
        waits_for_program = true;
    });
}

// The program needs its worker, so a failure to record it must not stop it.
PyObject* join_run(PyObject* /*unused*/, PyObject* arguments) {
    const char* folder = nullptr;
    const char* output = nullptr;
    const char* run = nullptr;
    if (PyArg_ParseTuple(arguments, "yyy", &folder, &output, &run) == 0) {
        return nullptr;
    }
    try {
        if (Profiler::instance() == nullptr) {
            listen_to_audits();
            Profiler::open("", [&](Settings& settings) {
                settings.output = output;
                settings.run = run;
            });
            reach_workers(folder);
            if (!profiler().session().settings().paused) {
                profiler().begin_region();
            }
        }
    } catch (const std::exception& error) {
        PySys_FormatStderr("opscope: %s. The worker goes on, unprofiled.\n", error.what());
    }
    Py_RETURN_NONE;
}

PyObject* open(PyObject* /*unused*/, PyObject* options) {
    if (!PyUnicode_Check(options)) {
        return PyErr_Format(PyExc_TypeError, "opscope: the options must be a string");
    }
    return guarded([&] {
        listen_to_audits();
        if (Profiler::instance() == nullptr) {
            return Profiler::open(text_of(options));
        }
        Session& session = profiler().session();
        if (!is_scratch || session.open_regions() > 0) {
            session.check_later_options(text_of(options));
        } else if (static bool has_told = false; !std::exchange(has_told, true)) {
            tell_user("opscope: warning: after opscope.record(), a region of opscope.profile() is "
                      "not kept: use opscope.record() for it too\n");
        }
    });
}

void open_scratch(const std::string& options, const char* path) {
    Profiler::open("format=totals," + options, [&](Settings& settings) {
        if (settings.format != Format::totals) {
            throw std::invalid_argument("a recording is of format totals");
        }
        settings.output = path;
        settings.owner = OutputOwner::user;
    });
    is_scratch = true;
}

PyObject* open_totals(PyObject* /*unused*/, PyObject* arguments) {
    const char* options = nullptr;
    const char* scratch = nullptr;
    if (PyArg_ParseTuple(arguments, "sy", &options, &scratch) == 0) {
        return nullptr;
    }
    std::string file;
    const Owned done(guarded([&] {
        listen_to_audits();
        if (Profiler::instance() == nullptr) {
            open_scratch(options, scratch);
        }
        Session& session = profiler().session();
        session.check_later_options(options);
        file = session.file();
        if (session.settings().format != Format::totals || file.empty()) {
            throw std::runtime_error("a recording is cut from a file of totals, but this process "
                                     "already has another kind of profile: give format=totals to "
                                     "the first region, or to opscope run");
        }
    }));
    return done ? PyUnicode_DecodeFSDefault(file.c_str()) : nullptr;
}

PyObject* list_unnamed_threads(PyObject* /*unused*/, PyObject* /*unused*/) {
    Owned list(PyList_New(0));
    const Owned done(guarded([&] {
        for (const std::string& name : unnamed_threads()) {
            const Owned text(PyUnicode_FromString(name.c_str()));
            if (!list || !text || PyList_Append(list.get(), text.get()) != 0) {
                throw std::runtime_error("out of memory");
            }
        }
    }));
    return done ? list.release() : nullptr;
}

template <void (Profiler::*change)()>
PyObject* change_region(PyObject* /*unused*/, PyObject* /*unused*/) {
    return guarded([] {
        if (Profiler::instance() != nullptr) {
            (profiler().*change)();
        }
    });
}

PyObject* begin_region_of(PyObject* module, PyObject* owner) {
    return Owned(change_region<&Profiler::begin_region>(module, nullptr)) ? Py_NewRef(owner)
                                                                          : nullptr;
}

PyObject* end_region_then(PyObject* module, PyObject* arguments) {
    const Owned ended(change_region<&Profiler::end_region>(module, nullptr));
    PyObject* finish = ended ? PyTuple_GetItem(arguments, 0) : nullptr;
    return finish ? PyObject_CallNoArgs(finish) : nullptr;
}

std::array<PyMethodDef, 10> functions{{
    {"await_program", await_program, METH_VARARGS, nullptr},
    {"join_run", join_run, METH_VARARGS, nullptr},
    {"open", open, METH_O, nullptr},
    {"open_totals", open_totals, METH_VARARGS, nullptr},
    {"unnamed_threads", list_unnamed_threads, METH_NOARGS, nullptr},
    {"begin_region", change_region<&Profiler::begin_region>, METH_NOARGS, nullptr},
    {"end_region", change_region<&Profiler::end_region>, METH_VARARGS, nullptr},
    {"begin_region_of", begin_region_of, METH_O, nullptr},
    {"end_region_then", end_region_then, METH_VARARGS, nullptr},
}};

PyModuleDef definition{PyModuleDef_HEAD_INIT,
                       "_opscope",
                       nullptr,
                       0,
                       functions.data(),
                       nullptr,
                       nullptr,
                       nullptr,
                       nullptr};

} // namespace
} // namespace opscope::python

// NOLINTNEXTLINE(readability-identifier-naming,*-reserved-identifier,cert-dcl*): Python's choice.
PyMODINIT_FUNC PyInit__opscope() {
    opscope::python::own_functions = opscope::python::functions;
    return PyModuleDef_Init(&opscope::python::definition);
}
