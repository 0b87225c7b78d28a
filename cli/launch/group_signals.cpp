#include "cli/launch/group_signals.hpp"

#include <fcntl.h>
#include <spawn.h>

#include <array>
#include <fstream>
#include <optional>

namespace opscope::cli {
namespace {

std::optional<bool> is_pending(pid_t pid, int signal) {
    constexpr std::string_view key = "ShdPnd:";
    std::ifstream status("/proc/" + std::to_string(pid) + "/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(key)) {
            return (std::stoull(line.substr(key.size()), nullptr, 16) >> (signal - 1) & 1) != 0;
        }
    }
    return std::nullopt;
}

} // namespace

void GroupSignals::start() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return;
    }
    const OwnedFd input(ends[0]);
    helpers_input_ = OwnedFd(ends[1]);

    // The helper must hold open none of the pipes that the program may close.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO);
    std::string name = "cat";
    std::array<char*, 2> argv{name.data(), nullptr};
    if (posix_spawn(&helper_.pid, "/bin/cat", &actions, nullptr, argv.data(), &argv.back()) != 0) {
        helper_.pid = 0;
    }
    posix_spawn_file_actions_destroy(&actions);
}

bool GroupSignals::went_to_group(const siginfo_t& signal) {
    const std::optional<bool> pending = is_pending(helper_.pid, signal.si_signo);
    if (pending.value_or(false)) {
        // We cannot clear another process's pending signal, so the next one needs a new helper.
        helper_.stop();
        start();
    }
    // With no helper, a signal from the kernel is taken for the terminal's, which go to the group.
    return pending.value_or(signal.si_code == SI_KERNEL);
}

} // namespace opscope::cli
