// The C API, as thin calls into the session and the recorder.
#include "runcore/record/recorder.hpp"
#include "runcore/session/session.hpp"

#include <opscope/opscope.h>

#include <cstdio>

using namespace opscope;

struct opscope_session {
    Session session;
};

struct opscope_site {
    SiteInfo& info;
    std::string& op;
    Session& session;
};

struct opscope_thread final : Host {
    /// One that records nothing, for when there is no memory for another.
    opscope_thread() = default;
    opscope_thread(Session& session, const char* name, opscope_describe describer, void* machine)
        : describe_pc(describer), vm(machine), recorder(&session.open_thread(*this, name)) {}

    void describe(Pc pc, SiteInfo& info) override {
        opscope_site site{info, op, recorder->session()};
        describe_pc(vm, pc, &site);
    }

    /// Does `work` on the recorder, unless memory has run out.
    template <class Work>
    void record(Work work) {
        if (recorder) [[likely]] {
            recorder->guard([&] { work(*recorder); });
        }
    }

    /// The same, for a call which shows that the VM is running. So any wait is over, even if a
    /// longjmp has skipped its `opscope_unblock`.
    template <class Work>
    void run(Work work) {
        record([&](Recorder& running) {
            if (open_waits > 0) [[unlikely]] {
                open_waits = 0;
                wait_was_cut = true;
                running.unblock();
            }
            work(running);
        });
    }

    void enter(uintptr_t parent, uintptr_t frame, opscope_function* function, Entry entry) {
        run([&](Recorder& running) {
            running.poll();
            running.unwind_to(running.depth_of(parent));
            running.push(frame, *reinterpret_cast<Function*>(function), entry);
        });
    }

    opscope_describe describe_pc = nullptr;
    void* vm = nullptr;
    std::string op;
    Recorder* recorder = nullptr;
    unsigned open_waits = 0;
    bool wait_was_cut = false; ///< It may only have called back into the VM, and still end.
};

namespace {

opscope_thread idle_thread;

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
        [&] { thread = new opscope_thread(session->session, or_empty(name), describe, vm); });
    return thread;
}

void opscope_thread_close(opscope_thread* thread) {
    if (thread && thread != &idle_thread) {
        thread->recorder->session().close_thread(*thread->recorder);
        delete thread;
    }
}

opscope_function* opscope_define(opscope_thread* thread, const char* name, const char* file,
                                 uint32_t line) {
    static Function unrecorded;
    Function* function = &unrecorded;
    thread->record([&](Recorder& recorder) {
        function = &recorder.function({or_empty(name), or_empty(file), line});
    });
    return reinterpret_cast<opscope_function*>(function);
}

void opscope_forget(opscope_thread* thread, const void* begin, size_t size) {
    thread->record([&](Recorder& recorder) { recorder.forget(begin, size); });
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
    thread->run([&](Recorder& recorder) {
        recorder.poll();
        recorder.unwind_to(recorder.depth_of(frame));
    });
}

size_t opscope_runloop_begin(opscope_thread* thread, const void* stack) {
    size_t level = 1;
    thread->run([&](Recorder& recorder) { level = recorder.begin_level(stack); });
    return level;
}

void opscope_runloop_end(opscope_thread* thread, size_t level) {
    thread->run([&](Recorder& recorder) {
        recorder.poll();
        recorder.end_level(level);
    });
}

void opscope_step(opscope_thread* thread, const void* pc) {
    thread->run([&](Recorder& recorder) { recorder.step(pc); });
}

void opscope_step_done(opscope_thread* thread, size_t level) {
    // Otherwise the next step or change of frames ends the op just as well. In mode `mixed`,
    // though, only this tells a sample in the op from one in the profiler.
    const Recorder* own = thread->recorder;
    if (own && (own->levels() > level || own->is_in<plans::mixed>())) {
        thread->run([&](Recorder& recorder) { recorder.finish_op(level); });
    }
}

void opscope_escape(opscope_thread* thread) {
    thread->record([](Recorder& recorder) { recorder.escape(); });
}

void opscope_block(opscope_thread* thread) {
    thread->record([&](Recorder& recorder) {
        if (thread->open_waits++ == 0) {
            recorder.block();
        }
    });
}

void opscope_unblock(opscope_thread* thread) {
    thread->record([&](Recorder& recorder) {
        if (thread->open_waits > 0) {
            if (--thread->open_waits == 0) {
                recorder.unblock();
            }
        } else if (std::exchange(thread->wait_was_cut, false)) {
            recorder.unblock_since_last_op();
        }
    });
}
