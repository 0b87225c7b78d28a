#include "hosts/python/thread.hpp"

#include "hosts/python/names.hpp"
#include "hosts/python/profiler.hpp"

namespace opscope::python {

Thread::Thread(std::string_view name, pthread_t owner)
    : recorder_(profiler().session().open_thread(*this, name, owner)) {
    profiler().threads().push_back(this);
}

void Thread::close() {
    if (std::erase(profiler().threads(), this) > 0) {
        profiler().session().close_thread(recorder_);
    }
}

bool Thread::is_collecting() const {
    return profiler().collector().is_run_by(state_.load(std::memory_order_relaxed));
}

std::string Thread::name_of_caller() {
    const PyThreadState* state = PyThreadState_Get();
    return thread_name(state, outermost(current_frame(state)));
}

std::mutex& Thread::mutex() {
    return profiler().mutex();
}

Function& Thread::define(const Code& code) {
    const PyCodeObject* object = code.object();
    return recorder_.function({text_of(object->co_qualname),
                               profiler().codes().file_of(object),
                               static_cast<std::uint32_t>(object->co_firstlineno),
                               {},
                               code.variant()});
}

} // namespace opscope::python
