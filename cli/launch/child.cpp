#include "cli/launch/child.hpp"

#include "cli/launch/group_signals.hpp"
#include "emitters/io/descriptor.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <sstream>

namespace opscope::cli {
namespace {

constexpr int exit_not_started = 127;

/// Job control's signals are not here: they stop and continue both of us, as a shell expects.
sigset_t awaited_signals() {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal :
         {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH}) {
        sigaddset(&set, signal);
    }
    return set;
}

bool asks_to_stop(int signal) {
    return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

std::string read_to_end(int fd) {
    std::string bytes;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()))) > 0;) {
        bytes.append(block.data(), static_cast<std::size_t>(size));
    }
    return bytes;
}

} // namespace

Child::Child(const Launch& launch, int input) : name_(launch.argv[0]) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot run " + name_);
    channel_ = OwnedFd(ends[0]);
    OwnedFd childs_end(ends[1]);

    const sigset_t awaited = awaited_signals();
    sigprocmask(SIG_BLOCK, &awaited, &inherited_mask_);
    inherited_sigchld_ = std::signal(SIGCHLD, SIG_DFL); // If it is ignored, the status is lost.
    pid_ = checked(fork(), "cannot run " + name_);
    if (pid_ == 0) {
        std::swap(channel_, childs_end);
        childs_end.reset();
        exec_program(launch, input);
    }
}

Child::~Child() {
    channel_.reset();
    if (pid_ > 0) {
        waitpid(pid_, nullptr, 0);
    }
    std::signal(SIGCHLD, inherited_sigchld_);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

void Child::exec_program(const Launch& launch, int input) {
    // We cannot pass SIGKILL on, so the kernel must kill the program when we are killed.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::istringstream variables(read_to_end(channel_.get()));
    if (variables.view().empty()) {
        _exit(exit_not_started);
    }
    for (const auto& [name, value] : launch.environment) {
        setenv(name.c_str(), value.c_str(), 1);
    }
    for (std::string name, value;
         std::getline(variables, name, '\0') && std::getline(variables, value, '\0');) {
        setenv(name.c_str(), value.c_str(), 1);
    }
    std::vector<char*> argv(launch.argv.size() + 1);
    for (std::size_t i = 0; i < launch.argv.size(); ++i) {
        argv[i] = const_cast<char*>(launch.argv[i].c_str());
    }
    dup2(input, STDIN_FILENO);
    std::signal(SIGCHLD, inherited_sigchld_);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    execvp(argv[0], argv.data());
    write_all(channel_.get(), std::to_string(errno));
    _exit(exit_not_started);
}

void Child::release(const Variables& variables) {
    std::string message(2, '\0'); // A nameless variable, so that the message is never empty.
    for (const auto& [name, value] : variables) {
        message.append(name).append(1, '\0').append(value).append(1, '\0');
    }
    checked(send(channel_.get(), message.data(), message.size(), MSG_NOSIGNAL),
            "cannot run " + name_);
    shutdown(channel_.get(), SHUT_WR);
}

void Child::await_exec() {
    if (const std::string error = read_to_end(channel_.get()); !error.empty()) {
        throw std::system_error(std::stoi(error), std::generic_category(), "cannot run " + name_);
    }
}

Ending Child::run(const Variables& variables) {
    release(variables);
    GroupSignals group_signals; // Made here, so that its helper starts while the program does.
    await_exec();

    const sigset_t awaited = awaited_signals();
    bool interrupted = false;
    int status = 0;
    while (checked(waitpid(pid_, &status, WNOHANG), "cannot wait for " + name_) == 0) {
        siginfo_t info{};
        const int signal = sigwaitinfo(&awaited, &info);
        if (signal < 0 || signal == SIGCHLD) {
            continue;
        }
        interrupted |= asks_to_stop(signal);
        const bool got_it_too = group_signals.went_to_group(info) && getpgid(pid_) == getpgrp();
        if (!got_it_too) {
            kill(pid_, signal);
        }
    }
    pid_ = 0;

    // The signal that ended the program may still be pending here, and would end us before we
    // print the summary.
    const timespec no_wait{};
    for (int signal = 0; (signal = sigtimedwait(&awaited, nullptr, &no_wait)) > 0;) {
        interrupted |= asks_to_stop(signal);
    }
    return WIFSIGNALED(status) ? Ending{0, WTERMSIG(status), true}
                               : Ending{WEXITSTATUS(status), 0, interrupted};
}

int end_as(const Ending& ending) {
    if (ending.signal == 0) {
        return ending.status;
    }
    prctl(PR_SET_DUMPABLE, 0); // Our core dump would replace the program's.
    std::signal(ending.signal, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    raise(ending.signal);
    return 128 + ending.signal; // A container's first process cannot kill itself.
}

} // namespace opscope::cli
