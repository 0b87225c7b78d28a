// opscope report: shows one view of a profile, or all of it as JSON.
#include "cli/load.hpp"
#include "cli/subcommands.hpp"
#include "reports/exports/json.hpp"
#include "reports/sources.hpp"
#include "reports/trust.hpp"
#include "reports/views/view.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

namespace opscope::cli {
namespace {

struct View {
    std::string_view name;
    std::string (*render)(const profile::Profile&, const reports::ViewOptions&);
    std::uint32_t limit = 20;
};

constexpr std::array<View, 9> views{{
    {"function", reports::function_view},
    {"line", reports::line_view},
    {"op", reports::op_view},
    {"site", reports::site_view},
    {"pair", reports::pair_view},
    {"escape", reports::escape_view},
    {"tree", reports::tree_view, 40},
    {"timeline", reports::timeline_view},
    {"thread", reports::thread_view},
}};

/// In the order of `reports::Sort`.
constexpr std::array<std::string_view, 5> sort_keys{"self", "inclusive", "count", "ops", "name"};

const View& chosen_view(const Arguments& arguments) {
    std::array<std::string_view, views.size()> names;
    std::ranges::transform(views, names.begin(), &View::name);
    const View& view = views.at(arguments.choice("by", names).value_or(0));
    if (arguments.has("function") && view.name != "function") {
        throw UsageError(fmt::format("--function shows callers and callees, not --by {}: to "
                                     "narrow that view, use --focus",
                                     view.name));
    }
    return view;
}

reports::Pattern pattern(const Arguments& arguments, const std::string& option) {
    const auto expression = arguments.text(option);
    try {
        return expression ? reports::compile_pattern(*expression) : reports::Pattern{};
    } catch (const std::invalid_argument& error) {
        throw UsageError(fmt::format("--{} takes a regular expression: {}", option, error.what()));
    }
}

int report(const Arguments& arguments) {
    const View& view = chosen_view(arguments);
    const reports::ViewOptions options{
        .terminal = reports::Terminal::of(STDOUT_FILENO),
        .limit = arguments.whole_number("limit").value_or(view.limit),
        .sort = static_cast<reports::Sort>(arguments.choice("sort", sort_keys).value_or(0)),
        .focus = pattern(arguments, "focus"),
        .ignore = pattern(arguments, "ignore"),
    };
    profile::Profile profile = load(profile_paths(arguments), arguments);
    if (arguments.has("json")) {
        reports::write_json(profile, std::cout);
        return 0;
    }
    if (view.name == "line") {
        reports::add_sources_from_disk(profile);
    }
    std::string body;
    if (const auto name = arguments.text("function")) {
        for (const profile::Index function : reports::functions_named(profile, *name)) {
            body.append("\n").append(reports::caller_view(profile, function, options));
        }
    } else {
        body.append("\n").append(view.render(profile, options));
    }
    std::cout << reports::header(profile, options.terminal)
              << options.terminal.paragraph(reports::mode_advice(profile), reports::Style::dim)
              << body;
    return 0;
}

} // namespace

Command report_command() {
    return {
        "opscope report",
        "Show where the time went.",
        "[OPTION...] [PROFILE...]",
        {"opscope report --by line", "opscope report --function main::parse app.opscope",
         "opscope report --by tree --ignore '^/usr/' --limit 0",
         "opscope report --json first.opscope second.opscope"},
        with_load_options({
            {"by", "VIEW",
             "function (the default), line, op, site, pair, escape, tree, timeline or thread"},
            {"function", "NAME", "show this function's callers and callees"},
            {"sort", "KEY", "self (the default), inclusive, count, ops or name"},
            {"limit,n", "ROWS", "show this many rows; 0 shows all"},
            {"focus", "REGEX", "keep only functions whose name or file matches"},
            {"ignore", "REGEX", "leave out functions whose name or file matches"},
            {"json", nullptr, "print the whole profile as JSON, whatever the options above say"},
        }),
        report};
}

} // namespace opscope::cli
