// opscope diff: compares two profiles, and can fail a build that got slower.
#include "reports/views/diff.hpp"
#include "cli/load.hpp"
#include "cli/newest.hpp"
#include "cli/subcommands.hpp"

#include <unistd.h>

#include <iostream>

namespace opscope::cli {
namespace {

constexpr std::uint32_t default_limit = 15;

int diff(const Arguments& arguments) {
    if (arguments.operands.size() != 2) {
        throw UsageError("diff takes two profiles, the old and the new");
    }
    const auto chosen = arguments.get<MetricRow>("metric");
    const auto allowed = arguments.get<double>("fail-above");
    const std::uint32_t limit = arguments.get<std::uint32_t>("limit").value_or(default_limit);
    const profile::Profile before = load(with_children(arguments.operands[0]), arguments);
    const profile::Profile after = load(with_children(arguments.operands[1]), arguments);
    const Metric metric = chosen ? chosen->id : reports::common_metric(before, after);

    std::cout << reports::diff(before, after, metric, limit, reports::Terminal::of(STDOUT_FILENO));
    if (!allowed) {
        return 0;
    }
    const reports::Verdict verdict = reports::gate(before, after, metric, *allowed);
    if (!verdict.passed) {
        throw std::runtime_error("gate failed: " + verdict.reason);
    }
    std::cout << "Gate passed: " << verdict.reason << '\n';
    return 0;
}

} // namespace

Command diff_command() {
    return {"opscope diff",
            "Show what got slower and faster.",
            "[OPTION...] OLD NEW",
            {"opscope diff old.opscope new.opscope",
             "opscope diff --metric ops --fail-above 2 old.opscope new.opscope"},
            with_load_options({
                {"metric", one_of("METRIC", selectable_metrics),
                 "by default time, if both were timed alike"},
                {"fail-above", percentage(), "exit with status 1 if the total grew by more"},
                {"limit,n", whole_number("ROWS"), "show this many rows in each table; 0 shows all"},
            }),
            diff};
}

} // namespace opscope::cli
