// Owns a helper process, and turns a failed system call into an exception.
#pragma once

#include "emitters/io/owned_descriptor.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>

namespace opscope::cli {

/// A process of our own, which is killed when it is no longer needed.
struct Helper {
    Helper() = default;
    Helper(const Helper&) = delete;
    Helper& operator=(const Helper&) = delete;
    ~Helper() { stop(); }

    void stop() {
        if (pid > 0) {
            kill(pid, SIGKILL);
            waitpid(std::exchange(pid, 0), nullptr, 0);
        }
    }

    pid_t pid = 0;
};

template <class Result>
Result checked(Result result, const std::string& failure) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), failure);
    }
    return result;
}

} // namespace opscope::cli
