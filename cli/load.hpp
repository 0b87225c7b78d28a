// Opens the profiles that a command names, and keeps the user told while it does.
#pragma once

#include "cli/command.hpp"
#include "profile/read/read.hpp"
#include "reports/filter.hpp"

namespace opscope::cli {

/// `own`, followed by the options that `load` understands.
std::vector<Option> with_load_options(std::vector<Option> own);

/// `own`, followed by `--focus` and `--ignore`.
std::vector<Option> with_filter_options(std::vector<Option> own);
reports::Filter chosen_filter(const Arguments& arguments);

std::optional<Metric> chosen_metric(const Arguments& arguments);

/// Throws `UsageError` if one of `options` was given: "--OPTION does not apply to `what`".
void refuse_options(const Arguments& arguments, std::initializer_list<const char*> options,
                    std::string_view what);
/// Pairs are only counted, and are not kept by function.
void refuse_options_for_pairs(const Arguments& arguments);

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
