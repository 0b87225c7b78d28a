// What every format's reader is given: one file's bytes, and somewhere to put its runs.
#pragma once

#include "profile/read/input.hpp"
#include "profile/read/read.hpp"
#include "profile/transform/merge.hpp"

namespace opscope::profile {

/// A reader adds each run that it finds, and throws `BadInput` with the place and the cause.
struct Reading {
    Input& input;
    const std::string& name;
    const ReadOptions& options;
    Merger& runs;

    [[nodiscard]] bool wants_thread(std::uint32_t number) const {
        return options.thread.value_or(number) == number;
    }

    /// A warning about this file.
    [[nodiscard]] std::string about(std::string_view message) const {
        return name + ": " + std::string(message);
    }
};

/// Opens and decodes a file for `use`, and puts its name in front of any `BadInput`.
void with_file(const std::string& path, const ReadOptions& options,
               const std::function<void(Input&, const std::string& name)>& use);

} // namespace opscope::profile
