// Opens the profiles that a command names, and keeps the user told while it does.
#pragma once

#include "cli/command.hpp"
#include "profile/read/read.hpp"

namespace opscope::cli {

/// The operands; with none, the newest profile in the current folder and its children's.
std::vector<std::string> profile_paths(const Arguments& arguments);

/// Reads, merges and collapses. Shows progress on a terminal, and the profile's warnings on stderr.
/// `--raw` turns off `options.compensate`.
profile::Profile load(const std::vector<std::string>& paths, const Arguments& arguments,
                      profile::ReadOptions options = {.compensate = true});

/// `load`, for a command that shows one profile. Throws if that lacks the chosen metric.
profile::Profile load_one_run(const std::vector<std::string>& paths, const Arguments& arguments);

/// Throws `std::runtime_error` if the profile has only inclusive times.
void require_self_costs(const profile::Profile& profile);

} // namespace opscope::cli
