// Devel::Opscope's entry points, and the hooks that it puts into Perl.
#include "runcore/session/refuse.hpp"

#include "hosts/perl/coro.hpp"
#include "hosts/perl/names.hpp"
#include "hosts/perl/op_table.hpp"
#include "hosts/perl/signals.hpp"
#include "hosts/perl/tracer.hpp"

namespace opscope::perl {
namespace {

/// Never destroyed: a detached thread may still be running when the process ends.
Session* session = nullptr;
bool imported = false;
PerlInterpreter* main_interpreter = nullptr;

Perl_ophook_t next_free_hook = nullptr;
std::array<Perl_check_t, MAXO> next_checker{};
XSUBADDR_t install_xsub = nullptr;
XSUBADDR_t boot_coro = nullptr;

/// Kept in each interpreter's `PL_modglobal`, which an ithread gets a copy of.
struct Slot {
    PerlInterpreter* owner;
    Tracer* tracer; ///< Null if there was no memory, or the interpreter is being destroyed.
};

/// An ithread's interpreter is cloned on one thread, run on a second and destroyed on a third.
[[gnu::tls_model("initial-exec")]] thread_local Slot current{};

Slot& slot_of(pTHX) {
    SV* holder = *hv_fetchs(PL_modglobal, "Devel::Opscope", TRUE);
    if (!SvPOK(holder)) {
        const Slot empty{};
        sv_setpvn(holder, reinterpret_cast<const char*>(&empty), sizeof empty);
    }
    return *reinterpret_cast<Slot*>(SvPVX(holder));
}

[[gnu::noinline]] void switch_interpreter(pTHX) {
    static std::atomic<int> threads{0};
    const KeepErrno keep;
    Slot& slot = slot_of(aTHX);
    if (slot.owner != my_perl) {
        slot = {my_perl, nullptr};
        session->guard([&] {
            const bool is_main = my_perl == main_interpreter;
            const std::string name = is_main ? "main" : "thread " + std::to_string(++threads);
            slot.tracer = new Tracer(my_perl, *session, is_main, name);
        });
    } else if (slot.tracer) {
        session->adopt_thread(slot.tracer->recorder());
    }
    current = slot;
}

/// Null before the interpreter has run an op under us, and once it is being destroyed.
Tracer* tracer_of(pTHX) {
    return current.owner == my_perl ? current.tracer : nullptr;
}

void on_op_freed(pTHX_ OP* op) {
    if (next_free_hook) {
        next_free_hook(aTHX_ op);
    }
    const HoldSignals hold;
    session->guard([&] {
        const std::size_t size = OpTable::instance().remove(op);
        if (size == 0) {
            return;
        }
        if (Tracer* tracer = tracer_of(aTHX)) {
            tracer->recorder().forget(op, size);
        } else {
            session->forget(op, size);
        }
    });
}

OP* on_sub_compiled(pTHX_ OP* root) {
    root = next_checker[root->op_type](aTHX_ root);
    const HoldSignals hold;
    const KeepErrno keep;
    session->guard([&] {
        OpTable::instance().define(root,
                                   {file_being_compiled(aTHX_ * session, root),
                                    static_cast<std::uint32_t>(PL_subline), ending_of_sub(aTHX)});
    });
    return root;
}

template <void (Tracer::*Act)()>
void on_coro_switch(pTHX_ void* /*unused*/) {
    if (Tracer* tracer = tracer_of(aTHX)) {
        const HoldSignals hold;
        const KeepErrno keep;
        tracer->recorder().guard([&] { (tracer->*Act)(); });
    }
}

constexpr CoroHooks coro_hooks{on_coro_switch<&Tracer::enter_fiber>,
                               on_coro_switch<&Tracer::leave_fiber>};

XS_INTERNAL(xs_boot_coro) {
    boot_coro(aTHX_ cv);
    const HoldSignals hold;
    follow_coro(aTHX_ * session, coro_hooks);
}

/// Stands in for `dl_install_xsub(name, address)`, which DynaLoader and XSLoader call between
/// loading a module's library and running its boot function.
XS_INTERNAL(xs_install_xsub) {
    const I32 first = TOPMARK + 1;
    install_xsub(aTHX_ cv);
    const SV* result = PL_stack_base[first];
    if (PL_stack_sp < PL_stack_base + first || !SvROK(result) || SvTYPE(SvRV(result)) != SVt_PVCV) {
        return;
    }
    const HoldSignals hold;
    const KeepErrno keep;
    CV* boot = reinterpret_cast<CV*>(SvRV(result));
    redirect_default_runloop(*session);
    session->guard([&] {
        if (name_of_sub(aTHX_ boot) == "Coro::State::bootstrap") {
            boot_coro = std::exchange(CvXSUB(boot), xs_boot_coro);
        }
    });
}

void follow_xs_modules(pTHX) {
    if (CV* install = get_cv("DynaLoader::dl_install_xsub", 0); install && CvISXSUB(install)) {
        install_xsub = std::exchange(CvXSUB(install), xs_install_xsub);
    }
    if (CV* transfer = get_cv("Coro::State::transfer", 0); transfer && CvISXSUB(transfer)) {
        redirect_default_runloop(*session);
        follow_coro(aTHX_ * session, coro_hooks);
    }
}

void on_interpreter_end(pTHX_ void* /*unused*/) {
    const HoldSignals hold;
    Slot& slot = slot_of(aTHX);
    if (slot.owner == my_perl && slot.tracer) {
        session->adopt_thread(slot.tracer->recorder());
        delete slot.tracer;
    }
    slot = {my_perl, nullptr};
    current = {};
    check_runloop(aTHX_ * session);
    if (PL_runops == run_ops) {
        PL_runops = Perl_runops_standard;
    }
    if (my_perl == main_interpreter) {
        session->finish();
    }
}

XS_INTERNAL(xs_open) {
    dXSARGS;
    const std::string_view options = items == 1 ? SvPV_nolen(ST(0)) : "";
    if (std::exchange(imported, true)) {
        if (const HoldSignals hold; session) {
            session->guard([&] { session->check_later_options(options); });
        }
        XSRETURN_EMPTY;
    }
    if (!open_or_refuse([&] { session = new Session(Settings::resolve(options), "perl"); },
                        [&](int status) { my_exit(static_cast<U32>(status)); })) {
        XSRETURN_EMPTY;
    }
    session->note("natives", "yes");
    if (PL_e_script) { // The parser consumes this text, but not before a -M has loaded us.
        session->guard([&] {
            session->keep_source("-e", {SvPVX(PL_e_script), SvCUR(PL_e_script)});
        });
    }
    main_interpreter = my_perl;
    session->guard(OpTable::hold_across_forks);
    if (PL_runops == RUNOPS_DEFAULT) { // Any other is a module's, which must go on working.
        PL_runops = run_ops;
    }
    check_runloop(aTHX_ * session);
    follow_xs_modules(aTHX);
    gate_immediate_signals(aTHX);
    next_free_hook = std::exchange(PL_opfreehook, on_op_freed);
    for (const auto type : {OP_LEAVESUB, OP_LEAVESUBLV, OP_LEAVEWRITE}) {
        wrap_op_checker(type, on_sub_compiled, &next_checker[type]);
    }
    call_atexit(on_interpreter_end, nullptr);
    if (PL_phase >= PERL_PHASE_RUN) {
        session->warn("Devel::Opscope was loaded at run time, so it sees only callbacks and "
                      "profile blocks. Load it with `use` or -M.");
    }
    XSRETURN_EMPTY;
}

/// Null in a child that runs unprofiled.
Session* imported_session(pTHX) {
    if (!imported) {
        Perl_croak(aTHX_ "Devel::Opscope has not been imported: say `use Devel::Opscope 'paused'`");
    }
    return session;
}

template <bool On>
void xs_switch(pTHX_ CV* /*self*/) {
    dXSARGS;
    PERL_UNUSED_VAR(items);
    if (imported_session(aTHX)) {
        const HoldSignals hold;
        session->set_recording(On);
    }
    XSRETURN_EMPTY;
}

void end_region(pTHX_ void* region) {
    const HoldSignals hold;
    session->end_region(*static_cast<Region*>(region));
}

XS_INTERNAL(xs_profile) {
    dXSARGS;
    if (items != 1) {
        croak_xs_usage(cv, "block");
    }
    SV* block = ST(0);
    ENTER;
    if (imported_session(aTHX)) {
        const HoldSignals hold;
        Region* begun = nullptr;
        Newx(begun, 1, Region);
        SAVEFREEPV(begun);
        *begun = session->begin_region();
        SAVEDESTRUCTOR_X(end_region, begun);
    }
    SP -= items;
    PUSHMARK(SP);
    PUTBACK;
    const I32 results = call_sv(block, GIMME_V);
    LEAVE;
    XSRETURN(results);
}

} // namespace

int run_ops(pTHX) {
    if (PL_warnhook == PERL_WARNHOOK_FATAL) { // The compiler is folding constants.
        return Perl_runops_standard(aTHX);
    }
    // `call_method` starts a runloop on ops that it has made on the C stack. They are native work.
    // Coro's must run in the loop proper: it notes how deep the C stack is, and gives a stack of
    // its own to every thread that later blocks at another depth.
    while (PL_op && is_synthetic(PL_op) && !is_coro_switch(PL_op)) {
        PL_op = PL_op->op_ppaddr(aTHX);
    }
    if (PL_op) {
        SignalGate::close(); // Not `HoldSignals`: an op may longjmp through here.
        if (current.owner != my_perl) [[unlikely]] {
            switch_interpreter(aTHX);
        }
        if (!current.tracer) [[unlikely]] {
            SignalGate::open();
            return Perl_runops_standard(aTHX);
        }
        current.tracer->run();
        check_runloop(aTHX_ * session);
        SignalGate::open();
    }
    PERL_ASYNC_CHECK();
    TAINT_NOT;
    return 0;
}

} // namespace opscope::perl

extern "C" [[gnu::visibility("default")]] void boot_Devel__Opscope(pTHX_ CV* cv) {
    using namespace opscope::perl;
    dXSBOOTARGSAPIVERCHK;
    PERL_UNUSED_VAR(items);
    PERL_UNUSED_VAR(cv);
    newXS("Devel::Opscope::_open", xs_open, __FILE__);
    newXS("Devel::Opscope::start", xs_switch<true>, __FILE__);
    newXS("Devel::Opscope::stop", xs_switch<false>, __FILE__);
    newXS_flags("Devel::Opscope::profile", xs_profile, __FILE__, "&", 0);
    Perl_xs_boot_epilog(aTHX_ ax);
}
