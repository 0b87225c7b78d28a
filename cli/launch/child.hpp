// The profiled process: starts it, passes signals on to it, and ends as it did.
#pragma once

#include "cli/launch/launch.hpp"
#include "cli/launch/system.hpp"

#include <csignal>

namespace opscope::cli {

struct Ending {
    int status = 0;
    int signal = 0;           ///< The one that killed it, or 0.
    bool interrupted = false; ///< A signal asked it to stop, even if it then exited by itself.
};

/// Made in two steps, since the output's name depends on the pid and must be known before `exec`.
class Child {
public:
    /// Forks, and holds the child back. `input` becomes its stdin.
    Child(const Launch& launch, int input);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    [[nodiscard]] pid_t pid() const { return pid_; }

    /// Lets the program run with these further variables, and passes signals on until it ends.
    /// Throws if it could not be executed.
    Ending run(const Variables& variables);

private:
    [[noreturn]] void exec_program(const Launch& launch, int input);
    void release(const Variables& variables);
    void await_exec();

    std::string name_;
    sigset_t inherited_mask_{};
    sighandler_t inherited_sigchld_;
    OwnedFd channel_; ///< Carries the variables one way, and a failed `exec`'s errno the other.
    pid_t pid_ = 0;
};

/// Dies of the signal, if there was one. Otherwise returns the exit status.
int end_as(const Ending& ending);

} // namespace opscope::cli
