// The files of one run: reserves the output before it, and finds what its processes wrote.
#pragma once

#include "cli/launch/system.hpp"

#include <filesystem>
#include <map>
#include <vector>

namespace opscope::cli {

/// Whether `output` is stdout, stderr, a pipe or a device, and so cannot be read back.
bool is_stream(const std::string& output);

class RunFiles {
public:
    /// Makes `path` a new, empty file; or `path.PID`, with a warning, if another run is using it.
    /// Throws if it cannot be written.
    RunFiles(std::string path, pid_t pid);
    RunFiles(const RunFiles&) = delete;
    RunFiles& operator=(const RunFiles&) = delete;
    /// Removes the file if nothing was written to it.
    ~RunFiles();

    [[nodiscard]] const std::string& path() const { return path_; }

    /// That file, then those of child processes and threads. Leaves out a container that does not
    /// have the id `run`.
    [[nodiscard]] std::vector<std::string> written(const std::string& run) const;

    /// Whether that file was written and is now empty.
    [[nodiscard]] bool was_truncated() const;
    /// Whether a process of the run has told the user why it is not recorded.
    [[nodiscard]] bool was_refused() const;
    [[nodiscard]] bool is_disk_full() const;

private:
    using Listing = std::map<std::string, std::filesystem::file_time_type>;

    bool reserve();
    [[nodiscard]] Listing siblings() const;

    std::string path_;
    OwnedFd reservation_;
    timespec reserved_at_{}; ///< The file keeps this time until it is written.
    Listing earlier_;
};

} // namespace opscope::cli
