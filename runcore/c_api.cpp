// The C API, as thin calls into the session and the recorder.
#include "runcore/recorder.hpp"
#include "runcore/session.hpp"

#include <opscope/opscope.h>

#include <cstdio>

using namespace opscope;

struct opscope_session {
    Session session;
};

struct opscope_site {
    SiteInfo& info;
    std::string& op;
};

struct opscope_thread final : Host {
    opscope_thread(Session& session, const char* name, opscope_describe describer, void* machine)
        : describe_pc(describer), vm(machine), recorder(session.open_thread(*this, name)) {}

    void describe(Pc pc, SiteInfo& info) override {
        opscope_site site{info, op};
        describe_pc(vm, pc, &site);
    }

    void enter(uintptr_t parent, uintptr_t frame, opscope_function* function, Entry entry) {
        recorder.poll();
        recorder.unwind_to(recorder.depth_of(parent));
        recorder.push(frame, *reinterpret_cast<Function*>(function), entry);
    }

    opscope_describe describe_pc;
    void* vm;
    std::string op;
    Recorder& recorder;
};

namespace {

const char* or_empty(const char* text) {
    return text ? text : "";
}

} // namespace

opscope_session* opscope_open(const char* language, const char* options, char* error, size_t size) {
    const KeepErrno keep;
    try {
        return new opscope_session{{Settings::resolve(or_empty(options)), or_empty(language)}};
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
    const bool before = session->session.set_recording(true);
    block(argument);
    session->session.set_recording(before);
}

void opscope_source(opscope_session* session, const char* file, const char* text, size_t size) {
    session->session.keep_source(or_empty(file), {text, size});
}

void opscope_locate(opscope_site* site, uint32_t offset, uint32_t line, const char* op,
                    int is_call) {
    site->op = or_empty(op);
    site->info.op = site->op;
    site->info.offset = offset;
    site->info.line = line;
    site->info.kind = is_call != 0 ? OpKind::call : OpKind::plain;
}

void opscope_annotate(opscope_site* site, const char* name, const char* value) {
    site->info.annotations[or_empty(name)] = or_empty(value);
}

opscope_thread* opscope_thread_open(opscope_session* session, const char* name,
                                    opscope_describe describe, void* vm) {
    return new opscope_thread(session->session, or_empty(name), describe, vm);
}

void opscope_thread_close(opscope_thread* thread) {
    const std::unique_ptr<opscope_thread> owned(thread);
    if (thread) {
        thread->recorder.session().close_thread(thread->recorder);
    }
}

opscope_function* opscope_define(opscope_thread* thread, const char* name, const char* file,
                                 uint32_t line) {
    return reinterpret_cast<opscope_function*>(
        &thread->recorder.function({or_empty(name), or_empty(file), line}));
}

void opscope_forget(opscope_thread* thread, const void* begin, size_t size) {
    thread->recorder.forget(begin, size);
}

void opscope_enter(opscope_thread* thread, uintptr_t parent, uintptr_t frame,
                   opscope_function* function) {
    thread->enter(parent, frame, function, Entry::start);
}

void opscope_resume(opscope_thread* thread, uintptr_t parent, uintptr_t frame,
                    opscope_function* function) {
    thread->enter(parent, frame, function, Entry::resume);
}

void opscope_unwind(opscope_thread* thread, uintptr_t frame) {
    thread->recorder.poll();
    thread->recorder.unwind_to(thread->recorder.depth_of(frame));
}

size_t opscope_runloop_begin(opscope_thread* thread, const void* stack) {
    return thread->recorder.begin_level(stack);
}

void opscope_runloop_end(opscope_thread* thread, size_t level) {
    thread->recorder.poll();
    thread->recorder.end_level(level);
}

void opscope_step(opscope_thread* thread, const void* pc) {
    thread->recorder.step(pc);
}

void opscope_step_done(opscope_thread* thread, size_t level) {
    // Otherwise the next step or change of frames ends the op just as well. In mode `mixed`,
    // though, only this tells a sample in the op from one in the profiler.
    Recorder& recorder = thread->recorder;
    if (recorder.levels() > level || recorder.gear() == Gear::mixed) {
        recorder.finish_op(level);
    }
}

void opscope_escape(opscope_thread* thread) {
    thread->recorder.escape();
}

void opscope_block(opscope_thread* thread) {
    thread->recorder.block();
}

void opscope_unblock(opscope_thread* thread) {
    thread->recorder.unblock();
}
