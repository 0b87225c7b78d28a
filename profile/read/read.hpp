// Opens profiles of any format that we read.
#pragma once

#include "profile/limits.hpp"
#include "profile/profile.hpp"

#include <functional>
#include <optional>
#include <span>

namespace opscope::profile {

struct ReadOptions {
    /// Keeps only the threads of this number.
    std::optional<std::uint32_t> thread{};
    /// Called now and then during a long read. `size` is 0 for a pipe.
    std::function<void(const std::string& path, std::uint64_t done, std::uint64_t size)> progress{};
    Limits limits{};
    /// Fills in `Thread::frames`, from a trace or pprof text.
    bool keep_frames = false;
    /// Takes the cost of the clock out of each `timed` run that noted it, and that of the stubs out
    /// of each `mixed` run. That is done before merging, since runs differ in language and machine.
    bool compensate = false;
};

/// Reads, merges and validates. A path of `-` is stdin. Throws `std::runtime_error` with a
/// message that names the file, the place in it and the cause.
Profile read(std::span<const std::string> paths, const ReadOptions& options = {});

/// As `read`, from a file's bytes.
Profile read_bytes(std::string_view bytes, const std::string& name,
                   const ReadOptions& options = {});

using Notes = std::map<std::string, std::string>;

/// The notes of each run in a container, without the cost of decoding it. Gives nothing for any
/// other file, or one that cannot be read.
std::vector<Notes> read_notes(const std::string& path);

} // namespace opscope::profile
