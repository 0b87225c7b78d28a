/* A module that runs ops in each of the ways that others do, and counts those that it ran. */
#include <EXTERN.h>
#include <perl.h>

#include <XSUB.h>

static IV ops;
static runops_proc_t saved;

static int own_loop(pTHX) {
    while (++ops, (PL_op = PL_op->op_ppaddr(aTHX))) {
    }
    return 0;
}

XS_INTERNAL(xs_enable) {
    dXSARGS;
    saved = PL_runops;
    PL_runops = own_loop;
    XSRETURN(items);
}

XS_INTERNAL(xs_disable) {
    dXSARGS;
    PL_runops = saved;
    XSRETURN(items);
}

XS_INTERNAL(xs_reset) {
    dXSARGS;
    PL_runops = RUNOPS_DEFAULT;
    XSRETURN(items);
}

XS_INTERNAL(xs_run) {
    dXSARGS;
    const runops_proc_t before = PL_runops;
    SV* code = ST(items - 1);
    PL_runops = own_loop;
    PUSHMARK(SP);
    call_sv(code, G_VOID | G_DISCARD);
    PL_runops = before;
    XSRETURN_EMPTY;
}

XS_INTERNAL(xs_ops) {
    dXSARGS;
    PERL_UNUSED_VAR(items);
    XSRETURN_IV(ops);
}

XS_EXTERNAL(boot_Loops) {
    dXSARGS;
    newXS("Loops::enable", xs_enable, __FILE__);
    newXS("Loops::disable", xs_disable, __FILE__);
    newXS("Loops::reset", xs_reset, __FILE__);
    newXS("Loops::run", xs_run, __FILE__);
    newXS("Loops::ops", xs_ops, __FILE__);
    XSRETURN(items);
}
