// opscope annotate: shows source with its costs.
#include "reports/views/annotate.hpp"
#include "cli/load.hpp"
#include "cli/profile_options.hpp"
#include "cli/subcommands.hpp"
#include "profile/transform/natives.hpp"
#include "reports/sources.hpp"
#include "reports/views/view.hpp"

#include <unistd.h>

#include <iostream>

namespace opscope::cli {
namespace {

int annotate(const Arguments& arguments) {
    profile::Profile profile =
        natives_as_functions(load_one_run(profile_paths(arguments), arguments));
    reports::AnnotateOptions options{.terminal = reports::Terminal::of(STDOUT_FILENO),
                                     .ops = arguments.has("ops")};
    if (const auto name = arguments.text("function")) {
        options.functions = reports::functions_named(profile, *name);
    }
    if (const auto path = arguments.text("file")) {
        options.files = reports::files_named(profile, *path);
    }
    reports::add_sources_from_disk(profile);
    const std::string body = reports::annotate(profile, options);
    std::cout << reports::header(profile, options.terminal) << body;
    return 0;
}

} // namespace

Command annotate_command() {
    return {
        "opscope annotate",
        "Show source with the cost of each line.",
        "[OPTION...] [PROFILE...]",
        {"opscope annotate --function parse --ops", "opscope annotate --file Text.pm app.opscope"},
        with_load_options({
            {"function", text("NAME"), "show this function"},
            {"file", text("PATH"), "show all of this file; the end of its path will do"},
            {"ops", no_value(), "show each line's opcodes beneath it"},
        }),
        annotate};
}

} // namespace opscope::cli
