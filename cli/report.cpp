// opscope report: shows a profile.
#include "cli/load.hpp"
#include "cli/subcommands.hpp"
#include "reports/json.hpp"

#include <iostream>

namespace opscope::cli {
namespace {

int report(const Arguments& arguments) {
    reports::write_json(load(profile_paths(arguments), arguments), std::cout);
    return 0;
}

} // namespace

Command report_command() {
    return {"opscope report",
            "Show where the time went.",
            "[OPTION...] [PROFILE...]",
            {"opscope report --json"},
            with_load_options({{"json", nullptr, "print the whole profile as JSON"}}),
            report};
}

} // namespace opscope::cli
