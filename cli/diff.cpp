// opscope diff: compares two profiles, and can fail a build that got slower.
#include "reports/views/diff.hpp"
#include "cli/load.hpp"
#include "cli/newest.hpp"
#include "cli/profile_options.hpp"
#include "cli/subcommands.hpp"
#include "profile/transform/natives.hpp"
#include "reports/compare/likeness.hpp"
#include "reports/exports/diff_json.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

namespace opscope::cli {
namespace {

using reports::Subject;

constexpr std::uint32_t default_limit = 15;

struct DiffView {
    std::string_view name;
    Subject subject;
};

constexpr std::array<DiffView, 4> diff_views{{
    {"function", Subject::function},
    {"line", Subject::line},
    {"op", Subject::op},
    {"pair", Subject::pair},
}};

struct DiffSortKey {
    std::string_view name;
    bool inclusive;
};

constexpr std::array<DiffSortKey, 2> diff_sort_keys{{{"self", false}, {"inclusive", true}}};

int diff(const Arguments& arguments) {
    if (arguments.operands.size() != 2) {
        throw UsageError("diff takes two profiles, the old and the new");
    }
    const auto view = arguments.get<DiffView>("by");
    const bool inclusive =
        arguments.get<DiffSortKey>("sort").value_or(diff_sort_keys.front()).inclusive;
    if (inclusive && view && view->subject != Subject::function) {
        throw UsageError(fmt::format("--by {} cannot be sorted by inclusive: only a function has "
                                     "callees",
                                     view->name));
    }
    const bool of_pairs = view && view->subject == Subject::pair;
    if (of_pairs) {
        refuse_options_for_pairs(arguments);
    }
    profile::Profile before = load(with_children(arguments.operands[0]), arguments);
    profile::Profile after = load(with_children(arguments.operands[1]), arguments);
    keep_shared_natives(before, after);
    before = natives_as_functions(std::move(before));
    after = natives_as_functions(std::move(after));
    const Metric metric = chosen_metric(arguments).value_or(
        of_pairs ? Metric::ops : reports::common_metric(before, after));
    const reports::Question question{before, after, metric, inclusive, chosen_filter(arguments)};
    reports::require_metric(question);
    const auto subjects = view ? std::vector{view->subject} : reports::usual_subjects(question);

    std::optional<reports::Verdict> verdict;
    if (const auto allowed = arguments.get<double>("fail-above")) {
        verdict = reports::gate(question, *allowed, subjects.front());
    }
    const auto limit = arguments.get<std::uint32_t>("limit");
    if (arguments.has("json")) {
        reports::write_diff_json(question, subjects, limit.value_or(0), verdict, std::cout);
    } else {
        std::cout << reports::diff(question, subjects, limit.value_or(default_limit),
                                   reports::Terminal::of(STDOUT_FILENO))
                  << (verdict && verdict->passed ? "Gate passed: " + verdict->reason + '\n' : "");
    }
    if (verdict && !verdict->passed) {
        throw std::runtime_error("gate failed: " + verdict->reason);
    }
    return 0;
}

} // namespace

Command diff_command() {
    return {"opscope diff",
            "Show what got slower and faster.",
            "[OPTION...] OLD NEW",
            {"opscope diff old.opscope new.opscope",
             "opscope diff --sort inclusive --mine old.opscope new.opscope",
             "opscope diff --metric ops --fail-above 2 old.opscope new.opscope"},
            with_load_options(with_filter_options({
                {"by", one_of("VIEW", diff_views), "by default functions and then lines"},
                {"sort", one_of("KEY", diff_sort_keys), "which cost of a function to compare"},
                {"fail-above", percentage(),
                 "exit with status 1 if what the filters keep grew by more"},
                {"limit,n", whole_number("ROWS"), "show this many rows in each table; 0 shows all"},
                {"json", no_value(), "print the changes as JSON"},
            })),
            diff};
}

} // namespace opscope::cli
