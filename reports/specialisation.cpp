#include "reports/specialisation.hpp"

#include "reports/text.hpp"

#include <algorithm>

namespace opscope::reports {
namespace {

/// Below this, warming up is a large part of a site's executions.
constexpr std::uint64_t fewest_executions = 1000;

/// A site that settles is retried once in each process, and again when the program enters a new
/// phase.
constexpr std::uint64_t retries_to_settle = 8;

/// CPython retries after about 50 misses of a form, so at this rate a tenth of the executions miss.
/// Where it finds no form at all it backs off, to one retry in 4,096 executions.
constexpr std::uint64_t executions_per_retry = 500;

} // namespace

std::string describe_forms(const profile::Site& site) {
    std::vector<std::pair<std::string, std::uint64_t>> forms(site.forms.begin(), site.forms.end());
    std::ranges::stable_sort(forms, std::greater{}, [](const auto& form) { return form.second; });
    std::vector<std::string> phrases;
    phrases.reserve(forms.size());
    for (const auto& [name, count] : forms) {
        phrases.push_back(printable(name) + ' ' + percent(count, site.self[Metric::ops]));
    }
    return joined(phrases, ", ");
}

std::uint64_t plain_executions(const profile::Site& site) {
    std::uint64_t plain = site.self[Metric::ops];
    for (const auto& [name, count] : site.forms) {
        plain -= std::min(plain, count);
    }
    return plain;
}

std::string_view specialisation_problem(const profile::Profile& profile,
                                        const profile::Site& site) {
    const std::uint64_t executions = site.self[Metric::ops];
    if (executions < fewest_executions || site.retries < 2) {
        return {};
    }
    if (plain_executions(site) > executions / 2) {
        return "stays plain";
    }
    const bool keeps_changing = site.retries > profile.runs + retries_to_settle &&
                                site.retries >= executions / executions_per_retry;
    return keeps_changing ? "keeps changing" : "";
}

} // namespace opscope::reports
