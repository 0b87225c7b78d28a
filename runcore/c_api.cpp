// The C API, as thin calls into the session and the recorder.
#include "runcore/embedded_thread.hpp"

#include <opscope/opscope.h>

#include <cstdio>

using namespace opscope;

struct opscope_session {
    Session session;
};

namespace {

EmbeddedThread idle_thread; ///< For when there is no memory for another.

EmbeddedThread& host_of(opscope_thread* thread) {
    return static_cast<EmbeddedThread&>(*thread);
}

const char* or_empty(const char* text) {
    return text ? text : "";
}

Function& function_of(opscope_function* function) {
    return *reinterpret_cast<Function*>(function);
}

} // namespace

opscope_session* opscope_open(const char* language, const char* options, char* error, size_t size) {
    const KeepErrno keep;
    try {
        auto* opened =
            new opscope_session{{Settings::resolve(or_empty(options)), or_empty(language)}};
        // With no such note a reader takes the method from the language's row, which may say hook.
        opened->session.note("method", "wrapper");
        return opened;
    } catch (const std::exception& failure) {
        std::snprintf(error, error ? size : 0, "%s", failure.what());
        return nullptr;
    }
}

int opscope_close(opscope_session* session) {
    const KeepErrno keep;
    const std::unique_ptr<opscope_session> owned(session);
    return !session || session->session.finish() ? 0 : -1;
}

void opscope_start(opscope_session* session) {
    session->session.set_recording(true);
}

void opscope_stop(opscope_session* session) {
    session->session.set_recording(false);
}

void opscope_profile(opscope_session* session, void (*block)(void*), void* argument) {
    const Region begun = session->session.begin_region();
    try { // No destructor, since `block` may longjmp.
        block(argument);
    } catch (...) {
        session->session.end_region(begun);
        throw;
    }
    session->session.end_region(begun);
}

void opscope_source(opscope_session* session, const char* file, const char* text, size_t size) {
    session->session.guard([&] { session->session.keep_source(or_empty(file), {text, size}); });
}

// These two are called by the VM's own code, which no exception may cross.
void opscope_locate(opscope_site* site, uint32_t offset, uint32_t line, const char* op,
                    int is_call) {
    site->session.guard([&] { site->op = or_empty(op); });
    site->info.op = site->op;
    site->info.offset = offset;
    site->info.line = line;
    site->info.kind = is_call != 0 ? OpKind::call : OpKind::plain;
}

void opscope_annotate(opscope_site* site, const char* name, const char* value) {
    site->session.guard([&] { site->info.annotations[or_empty(name)] = or_empty(value); });
}

opscope_thread* opscope_thread_open(opscope_session* session, const char* name,
                                    opscope_describe describe, void* vm) {
    opscope_thread* thread = &idle_thread;
    session->session.guard(
        [&] { thread = new EmbeddedThread(session->session, or_empty(name), describe, vm); });
    return thread;
}

void opscope_thread_close(opscope_thread* thread) {
    if (thread && thread != &idle_thread) {
        delete &host_of(thread);
    }
}

opscope_function* opscope_define(opscope_thread* thread, const char* name, const char* file,
                                 uint32_t line) {
    static Function unrecorded;
    Function* function = &unrecorded;
    host_of(thread).guard([&](Recorder& recorder) {
        function = &recorder.function({or_empty(name), or_empty(file), line});
    });
    return reinterpret_cast<opscope_function*>(function);
}

void opscope_forget(opscope_thread* thread, const void* begin, size_t size) {
    host_of(thread).record([&](Recorder& recorder) { recorder.forget(begin, size); });
}

void opscope_enter(opscope_thread* thread, uintptr_t parent, uintptr_t frame,
                   opscope_function* function) {
    host_of(thread).enter(parent, frame, function_of(function), Entry::start);
}

void opscope_resume(opscope_thread* thread, uintptr_t parent, uintptr_t frame,
                    opscope_function* function) {
    host_of(thread).enter(parent, frame, function_of(function), Entry::resume);
}

void opscope_unwind(opscope_thread* thread, uintptr_t frame) {
    host_of(thread).unwind(frame);
}

size_t opscope_runloop_begin(opscope_thread* thread, const void* stack) {
    size_t level = 1;
    host_of(thread).run([&](Recorder& recorder) { level = recorder.begin_level(stack); });
    return level;
}

void opscope_runloop_end(opscope_thread* thread, size_t level) {
    host_of(thread).run([&](Recorder& recorder) {
        recorder.poll();
        recorder.end_level(level);
    });
}

// The parentheses keep the header's macros out. These two serve other languages, and programs that
// were built with an older header.
void(opscope_step)(opscope_thread* thread, const void* pc) {
    opscope_step(thread, pc);
}

void(opscope_step_done)(opscope_thread* thread, size_t level) {
    // Otherwise the next step or change of frames ends the op just as well.
    if (thread->level > level) {
        host_of(thread).run([&](Recorder& recorder) { recorder.finish_op(level); });
    }
}

void opscope_private_miss(opscope_thread* thread, const void* pc) {
    host_of(thread).step(pc);
}

void opscope_escape(opscope_thread* thread) {
    host_of(thread).record([](Recorder& recorder) { recorder.escape(); });
}

void opscope_block(opscope_thread* thread) {
    host_of(thread).block();
}

void opscope_unblock(opscope_thread* thread) {
    host_of(thread).unblock();
}

void opscope_on_demand(opscope_thread* thread, opscope_walk walk, const void* volatile* word,
                       const void* idle, const void* busy) {
    host_of(thread).walk_on_demand(walk, {word, idle, busy});
}

void opscope_add_frame(opscope_thread* thread, uintptr_t frame, opscope_function* function,
                       const void* pc) {
    host_of(thread).add_frame(frame, function_of(function), pc);
}
