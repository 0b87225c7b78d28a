// Lua 5.4 and 5.5 under the dispatch wrapper.
#pragma once

#include "hosts/lua/profiler.hpp"
#include "runcore/dispatch/table_wrapper.hpp"

namespace opscope::lua {

/// There is one for the process. Its stubs are installed while any state is started.
inline TableWrapper& table_wrapper() {
    static auto* const wrapper = new TableWrapper; // States may run until the very end.
    return *wrapper;
}

// Only the modules for Lua 5.4 and 5.5 have these.

/// See `TableWrapper::Treat`.
Treatment treatment_of(Plan plan, unsigned opcode);
Profiler& create_wrapped_profiler(Session& session, const Profiler::Handles& handles);

} // namespace opscope::lua
