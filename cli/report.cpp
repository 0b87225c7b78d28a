// opscope report: shows one view of a profile, or all of it as JSON.
#include "cli/load.hpp"
#include "cli/subcommands.hpp"
#include "reports/exports/json.hpp"
#include "reports/sources.hpp"
#include "reports/trust.hpp"
#include "reports/views/view.hpp"

#include <fmt/format.h>
#include <unistd.h>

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

struct SortKey {
    std::string_view name;
    reports::Sort sort;
};

constexpr std::array<SortKey, 5> sort_keys{{
    {"self", reports::Sort::self},
    {"inclusive", reports::Sort::inclusive},
    {"count", reports::Sort::count},
    {"ops", reports::Sort::ops},
    {"name", reports::Sort::name},
}};

View chosen_view(const Arguments& arguments) {
    const View view = arguments.get<View>("by").value_or(views.front());
    if (arguments.has("function") && view.name != "function") {
        throw UsageError(fmt::format("--function shows callers and callees, not --by {}: to "
                                     "narrow that view, use --focus",
                                     view.name));
    }
    return view;
}

int report(const Arguments& arguments) {
    const View view = chosen_view(arguments);
    const reports::ViewOptions options{
        .terminal = reports::Terminal::of(STDOUT_FILENO),
        .limit = arguments.get<std::uint32_t>("limit").value_or(view.limit),
        .sort = arguments.get<SortKey>("sort").value_or(sort_keys.front()).sort,
        .focus = arguments.get<reports::Pattern>("focus").value_or(nullptr),
        .ignore = arguments.get<reports::Pattern>("ignore").value_or(nullptr),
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
            {"by", one_of("VIEW", views), "by default function"},
            {"function", text("NAME"), "show this function's callers and callees"},
            {"sort", one_of("KEY", sort_keys), "by default self"},
            {"limit,n", whole_number("ROWS"), "show this many rows; 0 shows all"},
            {"focus", regular_expression(), "keep only functions whose name or file matches"},
            {"ignore", regular_expression(), "leave out functions whose name or file matches"},
            {"json", no_value(), "print the whole profile as JSON, whatever the options above say"},
        }),
        report};
}

} // namespace opscope::cli
