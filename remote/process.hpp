// Another process, for as long as it runs one program. It is never traced, stopped or signalled.
#pragma once

#include "emitters/io/owned_descriptor.hpp"
#include "remote/memory.hpp"
#include "remote/proc_files.hpp"

#include <sys/stat.h>

namespace opscope::remote {

class Process final : public Memory {
public:
    /// Throws `std::runtime_error`, with the cause and what to do, unless we could trace it.
    explicit Process(pid_t pid);

    [[nodiscard]] pid_t pid() const { return pid_; }
    /// The pid that it knows itself by, which is another in a container.
    [[nodiscard]] pid_t own_pid() const { return own_pid_; }
    /// The id by which we know the thread that it knows as `own_id`; 0 if there is none.
    [[nodiscard]] pid_t thread_known_as(pid_t own_id) const;
    /// For messages: `process 812 (gunicorn)`.
    [[nodiscard]] std::string title() const;
    /// When its program started, since the epoch. A fork's program started with its parent.
    [[nodiscard]] std::uint64_t program_start_ns() const;

    /// Whether it has ended, or has executed another program.
    [[nodiscard]] bool is_gone() const;

    [[nodiscard]] std::size_t transfer(std::span<const Transfer> transfers) const override;
    /// Only for `AttachPage::requests`. It does nothing once the process `is_gone`.
    void write_word(const std::uint64_t* address, std::uint64_t value) const;

    /// Opens a regular file by the process's name for it, which may be relative.
    [[nodiscard]] OwnedFd open_file(const std::string& path) const;
    [[nodiscard]] OwnedFd open_file(const Mapping& mapping) const;
    /// Whether the process's user may read the file. A process can name any file as its source, and
    /// we may have more rights than it has.
    [[nodiscard]] bool may_read(const struct stat& file) const;
    /// A path that leads us to what the process calls `path`.
    [[nodiscard]] std::string path_of(const std::string& path) const;

private:
    pid_t pid_;
    pid_t own_pid_;
    std::string name_;
    bool is_fork_ = false;
    OwnedFd memory_; ///< /proc/PID/mem. Unlike a pid, it never comes to mean another program.
};

} // namespace opscope::remote
