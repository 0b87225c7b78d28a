// opscope report: shows one view of a profile, or all of it as JSON.
#include "cli/load.hpp"
#include "cli/profile_options.hpp"
#include "cli/subcommands.hpp"
#include "profile/transform/natives.hpp"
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
    std::string_view sort_keys; ///< Those that it can be sorted by.
    std::uint32_t limit = 20;
};

constexpr std::string_view with_callees = "self, inclusive, count, ops or name";
constexpr std::string_view flat = "self, count, ops or name";

constexpr std::array<View, 12> views{{
    {"function", reports::function_view, with_callees},
    {"line", reports::line_view, flat},
    {"op", reports::op_view, flat},
    {"site", reports::site_view, flat},
    {"pair", reports::pair_view, flat},
    {"escape", reports::escape_view, "count or name"},
    {"tree", reports::tree_view, "inclusive", 40},
    {"timeline", reports::timeline_view, "self"},
    {"thread", reports::thread_view, flat},
    {"file", reports::file_view, with_callees},
    {"package", reports::package_view, with_callees},
    {"native", reports::native_view, "self, inclusive, count or name"},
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

void refuse_what_view_cannot_do(const View& view, const Arguments& arguments) {
    const auto key = arguments.get<SortKey>("sort");
    if (key && view.sort_keys.find(key->name) == std::string_view::npos) {
        throw UsageError(fmt::format("--by {} cannot be sorted by {}, only by {}", view.name,
                                     key->name, view.sort_keys));
    }
    const auto metric = chosen_metric(arguments);
    if (view.name == "pair") {
        refuse_options_for_pairs(arguments);
    } else if (view.name == "thread") {
        refuse_options(arguments, {"focus", "ignore", "collapse", "mine"},
                       "--by thread: pick a thread with --thread, and use another view");
    } else if ((view.name == "escape" && metric && metric != Metric::ops) ||
               (view.name == "timeline" && metric && metric != Metric::time)) {
        throw UsageError(fmt::format("--by {} cannot show {}", view.name, name_of(*metric)));
    }
}

int report(const Arguments& arguments) {
    const View view = chosen_view(arguments);
    if (!arguments.has("json")) {
        refuse_what_view_cannot_do(view, arguments);
    }
    const reports::ViewOptions options{
        .terminal = reports::Terminal::of(STDOUT_FILENO),
        .limit = arguments.get<std::uint32_t>("limit").value_or(view.limit),
        .sort = arguments.get<SortKey>("sort").value_or(sort_keys.front()).sort,
        .filter = chosen_filter(arguments),
    };
    profile::Profile profile = load_one_run(profile_paths(arguments), arguments);
    if (arguments.has("json")) {
        reports::write_json(profile, std::cout);
        return 0;
    }
    profile = natives_as_functions(std::move(profile));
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
         "opscope report --by tree --mine --limit 0",
         "opscope report --json first.opscope second.opscope"},
        with_load_options(with_filter_options({
            {"by", one_of("VIEW", views), "by default function"},
            {"function", text("NAME"), "show this function's callers and callees"},
            {"sort", one_of("KEY", sort_keys), "by default self"},
            {"limit,n", whole_number("ROWS"), "show this many rows; 0 shows all"},
            {"json", no_value(), "print the whole profile as JSON, whatever the view and patterns"},
        })),
        report};
}

} // namespace opscope::cli
