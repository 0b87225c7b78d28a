#include <dlfcn.h>

#include <algorithm>

#include "runcore/session/rebind.hpp"

#include "hosts/perl/other_runloops.hpp"

namespace opscope::perl {

void redirect_default_runloop(Session& session) {
    static Rebinder rebinder;
    const std::array runloop{Rebinding{STRINGIFY(RUNOPS_DEFAULT),
                                       reinterpret_cast<void*>(RUNOPS_DEFAULT),
                                       reinterpret_cast<void*>(run_ops)}};
    if (!rebinder.rebind_loaded_code(runloop)) {
        session.warn("a module may go back to Perl's own runloop, and the profile would lack what "
                     "runs there");
    }
}

void warn_of_runloop(runops_proc_t other, Session& session) {
    static std::atomic<runops_proc_t> last_told{nullptr};
    if (last_told.exchange(other) == other) {
        return;
    }
    const KeepErrno keep;
    Dl_info library{};
    const bool is_named = other != RUNOPS_DEFAULT &&
                          dladdr(reinterpret_cast<void*>(other), &library) != 0 &&
                          library.dli_fname != nullptr;
    session.guard([&] {
        session.warn(std::string(is_named ? library.dli_fname : "another module") +
                     " replaced Perl's runloop, so the profile lacks what ran there");
    });
}

void CallbackProbe::set() {
    stack_ = PL_curstackinfo;
    top_ = cxstack_ix;
    last_cleared_ = std::min(top_ + 2, cxstack_max); // An `eval` context may come first.
    for (I32 index = top_ + 1; index <= last_cleared_; ++index) {
        cxstack[index].cx_type = CXt_NULL;
    }
}

void CallbackProbe::read(Session& session) {
    if (std::exchange(stack_, nullptr) != PL_curstackinfo || cxstack_ix != top_) {
        return;
    }
    for (I32 index = top_ + 1; index <= last_cleared_; ++index) {
        if (CxTYPE(&cxstack[index]) == CXt_SUB) {
            const KeepErrno keep;
            session.warn("an XS function ran Perl code in a runloop of its own, so the profile "
                         "lacks that code and counts its time as the function's");
        }
    }
}

} // namespace opscope::perl
