// The dispatch wrapper for a stock interpreter whose ops jump through a table: it points the table
// at our stubs while recording is on. Where it cannot, the host falls back on its VM's hook.
#pragma once

#include "runcore/dispatch/self_check.hpp"
#include "runcore/session/session.hpp"

namespace opscope {

/// The table belongs to the whole process, so a host has one of these.
class TableWrapper {
public:
    /// Says what the stub of an opcode does under a plan.
    using Treat = Treatment (*)(Plan plan, unsigned opcode);

    /// Gives the settings, with `mode` where the user chose no mode.
    using Resolve = std::function<Settings(Mode mode)>;

    /// Runs the self-check, unless the settings have no use for it, and makes the stubs. Returns
    /// the settings, in which the default mode is `mixed` if the wrapper works, and `timed` if not.
    /// Throws with a message for the user, as when the wrapper was asked for and does not work.
    Settings prepare(const Resolve& resolve, KnownProgram& program, Treat treat);

    /// Whether there are stubs to install. Mode `sample` has none.
    bool works() const { return table_.has_value(); }
    /// Stores in the profile how ops are seen, and why. `in_samples` is the host's method in mode
    /// `sample`.
    void note_method(Session& session, std::string_view in_samples) const;

    /// Any thread may call these, but only one at a time.
    void install(Session& session);
    void remove();

private:
    std::optional<DispatchTable> table_;
    std::vector<Address> stubs_;
    std::string why_not_;
    bool is_installed_ = false;
};

} // namespace opscope
