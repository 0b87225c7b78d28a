// The options that the commands which read profiles have in common.
#pragma once

#include "cli/command.hpp"
#include "emitters/metrics.hpp"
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
/// Refuses what `--by pair` cannot do: pairs are only counted, and are not kept by function.
void refuse_options_for_pairs(const Arguments& arguments);

} // namespace opscope::cli
