// Gives two runs of a program the same standard input.
#pragma once

#include "cli/launch/system.hpp"

namespace opscope::cli {

/// A file is rewound. A pipe is copied to a temporary file as the first run reads it, so that
/// nothing waits for its end. A terminal is left alone, and the user types again.
class RepeatedInput {
public:
    RepeatedInput();

    [[nodiscard]] int first() const { return pipe_ ? pipe_.get() : STDIN_FILENO; }

    /// Call it once the first run has ended.
    int second();

private:
    off_t start_;
    OwnedFd pipe_;
    OwnedFd copy_;
    Helper copier_;
};

} // namespace opscope::cli
