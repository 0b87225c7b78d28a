/* A Perl runloop that does nothing more than read the clock. */
#define PERL_NO_GET_CONTEXT
#include <EXTERN.h>
#include <perl.h>

#include "floor.h"

static int run_with_clock(pTHX) {
    for (OP* op = PL_op; op; read_clock()) {
        PL_op = op = op->op_ppaddr(aTHX);
    }
    PERL_ASYNC_CHECK();
    return 0;
}

void boot_Floor(pTHX_ CV* cv) {
    PERL_UNUSED_VAR(cv);
    if (getenv("FLOOR_CLOCK") && !getenv("FLOOR_CALLS")) {
        PL_runops = run_with_clock;
    }
    PL_stack_sp = PL_stack_base + POPMARK;
}
