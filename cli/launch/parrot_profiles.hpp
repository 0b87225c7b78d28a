// Learns of the profiles that each `parrot -R profiling` of a run writes under Parrot's own names.
#pragma once

#include "cli/launch/system.hpp"

#include <string>

namespace opscope::cli {

class ParrotProfiles {
public:
    ParrotProfiles();

    /// The value of `OPSCOPE_PARROT_LIST`: a file in memory, to which each adds its output's name.
    [[nodiscard]] std::string list_path() const;

    /// Whether there was such a Parrot, even one that was told to write nothing.
    [[nodiscard]] bool any() const;

    /// A line for stderr that names them, but for the run's own `output`; empty if that is all.
    [[nodiscard]] std::string remark(const std::string& output) const;

private:
    OwnedFd list_;
};

} // namespace opscope::cli
