// The subcommands of opscope, each defined in the file of its name.
#pragma once

#include "cli/command.hpp"

namespace opscope::cli {

Command run_command();
Command attach_command();
Command top_command();
Command stack_command();
Command report_command();
Command annotate_command();
Command diff_command();
Command convert_command();

/// Those in private.cpp, whose names begin with `_` and which no help lists.
std::vector<Command> private_commands();

} // namespace opscope::cli
