// Makes the dispatch wrapper the runloop of Parrot's `fast` and `profiling` runcores. They keep
// their names, which a program can see and by which a new thread finds its runcore.
#include "hosts/parrot/settings.hpp"
#include "runcore/session/refuse.hpp"

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/natives.hpp"
#include "hosts/parrot/tracer.hpp"

namespace opscope::parrot {
namespace {

Session* open_session(bool asked_for_profiling) {
    const KeepErrno keep;
    Session* session = nullptr;
    open_or_refuse([&] { session = new Session(choose_settings(asked_for_profiling), "parrot"); },
                   [](int status) { std::exit(status); });
    if (session) {
        session->note("natives", "yes");
    }
    return session;
}

/// Every interpreter is born on `fast`, so the session waits for the first op, by when the runcore
/// has been chosen. Never destroyed: Parrot's threads outlive `exit`, which finishes it. Null in a
/// child that was refused.
Session* session_for(const Parrot_runcore_t& core) {
    static Session* const instance = open_session(core.id == PARROT_PROFILING_CORE);
    return instance;
}

std::string next_thread_name() {
    static std::atomic<unsigned> count{0};
    const unsigned number = count++;
    return number == 0 ? "main" : "thread " + std::to_string(number);
}

opcode_t* run_ops(Interp* interp, Parrot_runcore_t* core, opcode_t* pc) {
    thread_local Tracer* tracer = nullptr;
    if (Session* const session = session_for(*core); session && !tracer) {
        session->guard([&] { tracer = new Tracer(*session, next_thread_name()); });
    }
    if (!tracer) {
        while (pc) { // As Parrot's `fast` does.
            fields(interp->ctx).current_pc = pc;
            DO_OP(pc, interp);
        }
        return nullptr;
    }
    follow_natives(interp, tracer->recorder());
    tracer->run(interp, pc, __builtin_frame_address(0));
    return nullptr;
}

} // namespace

/// Called whenever `interp` has switched to a runcore.
extern "C" [[gnu::visibility("default")]] void opscope_parrot_install(Interp* interp) {
    make_room_for_our_descriptors(); // Parrot starts a thread before its first op.
    Parrot_runcore_t& core = *interp->run_core;
    if (core.id == PARROT_FAST_CORE || core.id == PARROT_PROFILING_CORE) {
        core.runops = run_ops;
    } else if (Session* const session = session_for(core)) {
        session->guard([&] {
            session->warn("ops that run under Parrot's '" +
                          std::string(core.name->strstart, core.name->bufused) +
                          "' runcore are not recorded: use the default runcore, without tracing");
        });
    }
}

} // namespace opscope::parrot
