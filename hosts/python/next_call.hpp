// Gets control at the next Python call in any thread, which is the only way to meet a new thread
// before it runs: an evaluation function (PEP 523) that takes itself out again.
#pragma once

#include "hosts/python/vm.hpp"

namespace opscope::python {

/// `frame` is about to run in `state`'s thread. Returns whether it wants no further calls.
using CallVisitor = bool (*)(PyThreadState* state, Frame* frame);

void visit_next_calls(CallVisitor visitor);
void stop_visiting_calls();

/// Whether an audit event announces a new thread.
inline bool starts_thread(std::string_view event) {
    return event.starts_with("_thread.start_");
}

} // namespace opscope::python
