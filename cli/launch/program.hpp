// Works out what the user's PROGRAM is, and how to start it with the recorder loaded.
#pragma once

#include "cli/launch/launcher.hpp"

namespace opscope::cli {

struct Program {
    Launch launch;
    const Launcher* launcher = nullptr; ///< Null if it is no interpreter or script that we know.
    std::string file;                   ///< Where it was found.
    std::string interpreter{};          ///< Where the launcher's executable was found.
};

/// `words` is PROGRAM and its arguments. Throws if it cannot be found or cannot be run.
Program prepare_program(const std::vector<std::string>& words, bool children);

} // namespace opscope::cli
