// How the recorder follows calls of natives. A native has no frame: while it runs, the current site
// is a twin of the calling one, which has the native's name.
#include "runcore/record/recorder.hpp"

namespace opscope {

bool Recorder::prepare_for_native() {
    if (frames_.pending_pc()) {
        look_up_pending_pc();
    }
    return plan().names_natives() && site().is_op() && !site().is_in_native();
}

Site& Recorder::prepare_twin(Site& twin) {
    if (!twin.prepared) [[unlikely]] {
        const Untimed scope = untimed();
        meter_.totals().define_twin(twin, site());
    }
    twin.pc = site().pc;
    return twin;
}

totals::NativeRecord& Recorder::begin_native(Site& twin) {
    totals::NativeRecord& record = meter_.totals().native_at(twin);
    ++record.calls;
    if (plan().times_calls) {
        settle();
    }
    frames_.set_site(twin);
    meter_.show_running(&twin);
    return record;
}

void Recorder::end_native() {
    settle();
    locate(current_pc());
    frames_.set_site(site().function->entry);
}

} // namespace opscope
