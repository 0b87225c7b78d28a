#include "hosts/python/profiler.hpp"

#include "hosts/python/attach.hpp"
#include "hosts/python/forks.hpp"
#include "hosts/python/known_program.hpp"
#include "hosts/python/names.hpp"
#include "hosts/python/sources.hpp"
#include "hosts/python/unrecorded.hpp"
#include "runcore/session/process_hooks.hpp"

namespace opscope::python {
namespace {

/// But for the ends of lines, which a program may have changed as it read the file.
bool is_same_text(std::string one, std::string other) {
    for (std::string* text : {&one, &other}) {
        text->erase(0, text->starts_with("\xef\xbb\xbf") ? 3 : 0);
        std::erase_if(*text, [](char letter) { return letter == '\r' || letter == '\n'; });
    }
    return one == other;
}

bool is_utf8(const std::string& bytes) {
    const KeepException keep;
    return Owned(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), nullptr)) != nullptr;
}

} // namespace

Profiler::Profiler(const Settings& settings, TableWrapper wrapper)
    : wrapper_(std::move(wrapper)), session_(settings, "python", {}, follow_attach) {
    session_.set_recording(false);
    wrapper_.note_method(session_, "none");
    session_.note("natives", "yes");
    session_.note("gc", collector_.is_visible() ? "yes" : "");
    if (settings.mode == Mode::mixed && uses_hooks()) {
        session_.warn("under Python's hook, mode mixed overstates cheap ops: opscope run -m mixed "
                      "--method hook makes two runs instead");
    }
}

bool Profiler::uses_hooks() const {
    return session_.settings().mode != Mode::sample && !wrapper_.works();
}

void Profiler::open(std::string_view options, const std::function<void(Settings&)>& adjust) {
    if (!layout_fits()) {
        throw std::runtime_error("this interpreter's frames differ from those of Python " PY_VERSION
                                 ", for which the module was built: build it again");
    }
    TableWrapper wrapper;
    Settings settings = wrapper.prepare(
        [&](Mode mode) {
            return Settings::resolve(options, {Format::pprof, mode});
        },
        *make_known_program(), treatment_of);
    if (adjust) {
        adjust(settings);
    }
    std::unique_ptr<Profiler> made(new Profiler(settings, std::move(wrapper)));
    made->session_.guard([&] {
        for (const std::string& file : files_of_modules()) {
            made->text_of_file(file);
        }
        made->driver_ = made->wrapper_.works() ? make_wrapping(made->wrapper_)
                        : made->uses_hooks()   ? make_hooks(made->session_.plan())
                                               : make_sampling();
    });
    instance_ = made.release();

    // A code object's extra slot would do for hooks, but the sampler has no GIL to set one with.
    PyCode_Type.tp_dealloc = free_code;
    keep_own_threads_out_of_forks();
    // After Ctrl-C, Python finalizes and then kills itself. A C library may call `exit` instead.
    Py_AtExit([] { instance_->finish(true); });
    ProcessHooks::set_host({.before_fork = [] { instance_->mutex_.lock(); },
                            .after_fork =
                                [](bool in_child) {
                                    instance_->mutex_.unlock();
                                    if (in_child) {
                                        allow_attach();
                                    }
                                },
                            .before_finish = [] { instance_->finish(false); }});
    allow_attach();
}

void Profiler::begin_region() {
    change_regions([this] { region_ = session_.begin_region(); });
    if (session_.open_regions() == 1) {
        guard([this] {
            driver_->start();
            if (PyDict_GetItemString(PyImport_GetModuleDict(), "greenlet") != nullptr) {
                driver_->follow_greenlets();
            }
        });
    }
}

void Profiler::end_region() {
    if (session_.open_regions() > 0) {
        change_regions([this] { session_.end_region(region_); });
        if (session_.open_regions() == 0 && driver_) {
            driver_->stop();
        }
    }
}

// We have the GIL, so we can act for threads that are blocked and would not notice. In mode
// `sample` the mutex keeps the sampler's thread from doing so at the same time.
template <class Change>
void Profiler::change_regions(Change change) {
    const std::lock_guard lock(mutex_);
    const bool was_on = session_.recording();
    change();
    if (was_on == session_.recording()) {
        return;
    }
    guard([&] {
        for (Thread* thread : threads_) {
            if (was_on) {
                thread->recorder().poll();
            }
            thread->drop_frames();
            thread->recorder().poll();
        }
    });
}

void Profiler::audit(std::string_view event, PyObject* arguments) {
    if (Unrecorded::is_open()) {
        return;
    }
    // The program can raise events of these names too, with any arguments. Code that is compiled
    // before a region may run in it.
    const Py_ssize_t count = PyTuple_GET_SIZE(arguments);
    if (event == "compile" && count == 2) {
        texts_.compiling(PyTuple_GET_ITEM(arguments, 0), PyTuple_GET_ITEM(arguments, 1));
    } else if (event == "exec" && count == 1 && PyCode_Check(PyTuple_GET_ITEM(arguments, 0))) {
        name_text(reinterpret_cast<PyCodeObject*>(PyTuple_GET_ITEM(arguments, 0)));
    } else if (event == "cpython.PyInterpreterState_Clear") {
        await_switch_at_shutdown();
    } else if (!session_.recording()) {
        return;
    } else if (module_imported(event, arguments) == "greenlet._greenlet") {
        driver_->follow_greenlets();
    } else if (event == "sys.addaudithook" && uses_hooks()) {
        session_.warn("the program has an audit hook, and Python hides what runs inside one: that "
                      "code is not recorded");
    } else {
        driver_->audit(event, arguments);
    }
}

/// Empty if there is no such file.
std::string Profiler::text_of_file(const std::string& file) {
    std::string text = session_.source_text(file);
    if (auto decoded = decoded_files_.contains(file) ? std::nullopt : decoded_by_compiler(text)) {
        decoded_files_.insert(file);
        session_.keep_source(file, text = std::move(*decoded));
    }
    return text;
}

void Profiler::name_text(PyCodeObject* code) {
    if (const std::lock_guard lock(mutex_);
        codes_.has_own_file(code) || codes_.find(code) != nullptr) {
        return;
    }
    const std::string file = text_of(code->co_filename);
    const bool is_no_file = file.starts_with('<'); // By convention.
    const std::string known = is_no_file ? "" : text_of_file(file);
    auto found = texts_.take(code);
    auto text =
        found ? std::optional(std::move(found->text)) : text_in_linecache(code->co_filename);
    text = text || is_no_file || !known.empty() ? text : text_from_loader();
    if (!text || is_same_text(*text, known)) {
        return;
    }
    // The compiler may have been given bytes to decode, or a string, which comes here as UTF-8.
    if (const auto decoded = found ? decoded_by_compiler(*text) : std::nullopt) {
        if (is_same_text(*decoded, known)) {
            return;
        }
        text = is_utf8(*text) ? text : decoded;
    }
    // A template engine compiles its own code under the name of the template.
    const std::string origin = is_no_file && found ? found->origin
                               : known.empty()     ? file
                                                   : file + " (generated)";
    const std::string name = session_.name_source(origin, *text);
    const std::lock_guard lock(mutex_);
    codes_.set_file(code, name);
}

void Profiler::free_code(PyObject* object) {
    Profiler& self = *instance_;
    guard([&] {
        const auto* code = reinterpret_cast<PyCodeObject*>(object);
        const std::lock_guard lock(self.mutex_);
        if (self.codes_.remove(code)) {
            self.session_.forget(bytecode_of(code), units_in(code) * sizeof(Unit));
        }
    });
    self.python_free_code_(object);
}

void Profiler::finish(bool other_threads_ended) {
    const std::lock_guard lock(mutex_);
    while (other_threads_ended && !threads_.empty()) {
        threads_.back()->close();
    }
    session_.finish();
}

} // namespace opscope::python
