#include "cli/profile_options.hpp"

#include <fmt/format.h>

namespace opscope::cli {

std::vector<Option> with_filter_options(std::vector<Option> own) {
    own.push_back(
        {"focus", regular_expression(), "keep only functions whose name or file matches"});
    own.push_back(
        {"ignore", regular_expression(), "leave out functions whose name or file matches"});
    return own;
}

reports::Filter chosen_filter(const Arguments& arguments) {
    return {arguments.get<reports::Pattern>("focus").value_or(nullptr),
            arguments.get<reports::Pattern>("ignore").value_or(nullptr)};
}

std::optional<Metric> chosen_metric(const Arguments& arguments) {
    const auto row = arguments.get<MetricRow>("metric");
    return row ? std::optional(row->id) : std::nullopt;
}

void refuse_options(const Arguments& arguments, std::initializer_list<const char*> options,
                    std::string_view what) {
    for (const char* option : options) {
        if (arguments.has(option)) {
            throw UsageError(fmt::format("--{} does not apply to {}", option, what));
        }
    }
}

void refuse_options_for_pairs(const Arguments& arguments) {
    refuse_options(arguments, {"collapse", "mine"}, "--by pair: pairs are not kept by function");
    if (chosen_metric(arguments).value_or(Metric::ops) != Metric::ops) {
        throw UsageError("--by pair has only op counts: leave out --metric");
    }
}

std::vector<Option> with_load_options(std::vector<Option> own) {
    own.push_back({"metric", one_of("METRIC", selectable_metrics),
                   "by default time, where there is enough of it to go by"});
    own.push_back({"collapse", regular_expression(),
                   "fold functions whose name or file matches into their callers"});
    own.push_back({"mine", no_value(), "fold the language's libraries into their callers"});
    own.push_back({"thread", whole_number("N"), "keep only the threads numbered N"});
    own.push_back({"high-level", no_value(), "place ops by their 'file' and 'line' annotations"});
    own.push_back({"raw", no_value(), "leave the profiler's overhead in the times"});
    return own;
}

} // namespace opscope::cli
