// One process that `attach`, `top` or `stack` looks at: which VM it has, and how that is read.
#pragma once

#include "remote/interpreter.hpp"

namespace opscope::cli {

/// The process has no VM that we know of.
struct NoVm : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Its functions throw `std::runtime_error`, with the cause and what to do.
class InspectedProcess {
public:
    explicit InspectedProcess(pid_t pid)
        : process_(pid), link_(remote::RecorderLink::find(process_)) {}
    InspectedProcess(const InspectedProcess&) = delete;
    InspectedProcess& operator=(const InspectedProcess&) = delete;

    [[nodiscard]] const remote::Process& process() const { return process_; }
    /// Null if it has no recorder.
    [[nodiscard]] remote::RecorderLink* link() const { return link_.get(); }
    /// Whether it has a recorder whose profile a window can be cut from.
    [[nodiscard]] bool is_recorded() const;
    [[nodiscard]] bool has_known_vm() const;

    /// Prepares to read its stacks. With `for_sampling`, only a VM that can be sampled from outside
    /// will do. Throws `NoVm` if it has none.
    remote::Interpreter& open_interpreter(bool for_sampling);

private:
    remote::Process process_;
    std::unique_ptr<remote::RecorderLink> link_;
    std::optional<remote::Interpreter> interpreter_;
};

/// Words a refusal as a warning, for when other processes could be read. It drops the advice on how
/// to start the process.
std::string as_left_out(const std::string& refusal);

} // namespace opscope::cli
