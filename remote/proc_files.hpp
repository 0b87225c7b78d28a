// What /proc says of a process or a thread.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opscope::remote {

/// The text of /proc/PID/NAME; empty if it cannot be read, as when the process has ended.
std::string read_proc_file(pid_t pid, std::string_view name);

/// The numbers on the line of /proc/PID/status that has this key.
std::vector<long> status_numbers(std::string_view status, std::string_view key);

std::vector<pid_t> all_processes();
std::vector<pid_t> threads_of(pid_t pid);

/// Some fields of the file `stat` of a process or a thread.
struct Stat {
    std::string name;
    char state = '?';
    pid_t parent = 0;
    std::uint64_t start_ticks = 0;
    int core = -1;
    bool is_real_time = false;
    bool is_fork = false; ///< It has executed no program of its own.

    /// Nothing if the process or thread has ended.
    static std::optional<Stat> parse(std::string_view text);
    static std::optional<Stat> of(pid_t pid) { return parse(read_proc_file(pid, "stat")); }

    /// It is on a core, or ready to be.
    [[nodiscard]] bool is_running() const { return state == 'R'; }
    [[nodiscard]] std::uint64_t age_ns() const;
};

struct Mapping {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    std::uint64_t offset = 0;
    std::uint64_t inode = 0;
    bool is_shared = false;
    bool is_deleted = false;
    bool is_main_program = false; ///< The file is the one that the process executed.
    std::string path;
};

/// The mappings that a file backs.
std::vector<Mapping> mappings_of(pid_t pid);

/// The words of the command line.
std::vector<std::string> arguments_of(pid_t pid);
/// The same, joined by spaces.
std::string command_line_of(pid_t pid);

} // namespace opscope::remote
