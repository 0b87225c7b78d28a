// Opens profiles of any format that we read.
#pragma once

#include "profile/profile.hpp"

#include <functional>
#include <optional>
#include <span>

namespace opscope::profile {

struct ReadOptions {
    /// Keeps only the threads of this number.
    std::optional<std::uint32_t> thread;
    /// Called now and then during a long read. `size` is 0 for a pipe.
    std::function<void(const std::string& path, std::uint64_t done, std::uint64_t size)> progress;
};

/// Reads, merges and validates. A path of `-` is stdin. Throws `std::runtime_error` with a
/// message that names the file, the place in it and the cause.
Profile read(std::span<const std::string> paths, const ReadOptions& options = {});

} // namespace opscope::profile
