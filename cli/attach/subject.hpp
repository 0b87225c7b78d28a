// One process that `attach`, `top` or `stack` looks at: which VM it has, and how that is read.
#pragma once

#include "cli/command.hpp"
#include "remote/interpreter.hpp"

namespace opscope::cli {

/// The process has no VM that we know of.
struct NoVm : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Its functions throw `std::runtime_error`, with the cause and what to do.
class Subject {
public:
    explicit Subject(pid_t pid) : process_(pid), link_(remote::RecorderLink::find(process_)) {}
    Subject(const Subject&) = delete;
    Subject& operator=(const Subject&) = delete;

    [[nodiscard]] const remote::Process& process() const { return process_; }
    /// Null if it has no recorder.
    [[nodiscard]] remote::RecorderLink* link() const { return link_.get(); }
    /// Whether it has a recorder whose profile a window can be cut from.
    [[nodiscard]] bool is_recorded() const;

    /// To read its stacks. With `for_sampling`, only a VM that can be sampled from outside will do.
    remote::Interpreter& open_interpreter(bool for_sampling);

private:
    remote::Process process_;
    std::unique_ptr<remote::RecorderLink> link_;
    std::optional<remote::Interpreter> interpreter_;
};

/// A refusal as a warning, for when other processes could be read.
std::string as_left_out(const std::string& refusal);

/// The one operand. Throws `UsageError`.
pid_t pid_operand(const Arguments& arguments);

/// Waits, for a few seconds at most, while a process that has only just been started has yet to
/// load its VM or its recorder.
void wait_until_loaded(pid_t root);

} // namespace opscope::cli
