// Owns a file descriptor or a helper process, and turns a failed system call into an exception.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>

namespace opscope::cli {

class OwnedFd {
public:
    explicit OwnedFd(int fd = -1) : fd_(fd) {}
    OwnedFd(OwnedFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    OwnedFd& operator=(OwnedFd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~OwnedFd() { reset(); }

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    void reset() {
        if (fd_ >= 0) {
            close(std::exchange(fd_, -1));
        }
    }

private:
    int fd_;
};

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
