// The one session of a Python process, from its opening to the end of the interpreter.
#pragma once

#include "hosts/python/code_table.hpp"
#include "hosts/python/collector.hpp"
#include "hosts/python/compiled_texts.hpp"
#include "hosts/python/driver.hpp"
#include "hosts/python/thread.hpp"
#include "runcore/session/session.hpp"

#include <set>

namespace opscope::python {

/// It is never destroyed, since threads and hooks may outlast any exit handler.
class Profiler {
public:
    /// Opens the session, with recording stopped. Throws with a message for the user.
    /// `options` beat the environment, and `adjust` has the last word.
    static void open(std::string_view options, const std::function<void(Settings&)>& adjust = {});
    static Profiler* instance() { return instance_; }

    Session& session() { return session_; }

    /// Keeps out those who have no GIL: the sampler, and a thread that is ending. Nothing that may
    /// free a Python object is called while it is held.
    std::mutex& mutex() { return mutex_; }
    CodeTable& codes() { return codes_; }
    const Collector& collector() const { return collector_; }
    std::vector<Thread*>& threads() { return threads_; }

    /// Recording is on while any region is open; the whole program can be one. These may throw.
    void begin_region();
    void end_region();

    void audit(std::string_view event, PyObject* arguments);

private:
    Profiler(const Settings& settings, TableWrapper wrapper);

    bool uses_hooks() const;

    template <class Change>
    void change_regions(Change change);
    void name_text(PyCodeObject* code);
    std::string text_of_file(const std::string& file);
    void finish(bool other_threads_ended);
    static void free_code(PyObject* object);

    static inline Profiler* instance_ = nullptr;

    std::mutex mutex_;
    CodeTable codes_;
    std::vector<Thread*> threads_;
    CompiledTexts texts_;
    std::set<std::string> decoded_files_;
    Collector collector_;
    TableWrapper wrapper_;
    std::unique_ptr<Driver> driver_; ///< Null if there was no memory for it.
    Region region_; ///< The latest. Nothing stops Python outright, so all are alike.
    destructor python_free_code_ = PyCode_Type.tp_dealloc;
    Session session_; ///< Last, so that no profile is opened if another member cannot be made.
};

inline Profiler& profiler() {
    return *Profiler::instance();
}

/// `Session::guard`, around all that the interpreter calls us for.
template <class Work>
[[gnu::always_inline]] inline bool guard(Work work) {
    return profiler().session().guard(work);
}

} // namespace opscope::python
