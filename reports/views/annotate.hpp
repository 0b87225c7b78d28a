// Source with the cost of each line, the calls made from it, and its opcodes.
#pragma once

#include "profile/profile.hpp"
#include "reports/terminal/terminal.hpp"

namespace opscope::reports {

/// With no function and no file: a small program whole, and the hot parts of a large one.
struct AnnotateOptions {
    Terminal terminal{};
    std::vector<profile::Index> functions{};
    std::vector<profile::Index> files{};
    bool ops = false;
};

std::string annotate(const profile::Profile& profile, const AnnotateOptions& options);

} // namespace opscope::reports
