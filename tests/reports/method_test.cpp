#include "reports/compare/gate.hpp"
#include "reports/compare/likeness.hpp"
#include "reports/headline.hpp"
#include "reports/specialisation.hpp"
#include "reports/trust.hpp"
#include "reports/views/annotate.hpp"
#include "reports/views/summary.hpp"
#include "reports/views/view.hpp"
#include "tests/reports/shop.hpp"

#include <doctest/doctest.h>

using namespace opscope::reports;
using namespace opscope::reports::testing;
using opscope::Metric;
using opscope::Mode;
using opscope::profile::Forms;
using opscope::profile::RunMethod;

namespace {

Profile seen_by(std::set<RunMethod> methods, Profile p = shop()) {
    p.methods = std::move(methods);
    return p;
}

Profile compensated(Profile p) {
    p.compensated = true;
    return p;
}

/// The shop, with these figures for its `add`.
Profile with_add(std::uint64_t executions, std::uint64_t retries, Forms forms) {
    Profile p = shop();
    p.has_forms = true;
    p.sites[2].self[Metric::ops] = executions;
    p.sites[2].retries = retries;
    p.sites[2].forms = std::move(forms);
    return p;
}

std::string problem_of(const Profile& p) {
    return std::string(specialisation_problem(p, p.sites[2]));
}

const RunMethod python_hook{"python", "hook", "", Mode::timed};
const RunMethod python_wrapper{"python", "wrapper", "", Mode::timed};

} // namespace

TEST_CASE("the header is silent on the wrapper, and says why the hook took over") {
    CHECK(header(seen_by({python_wrapper}), {}) == header(shop(), {}));
    const Profile p = seen_by({{"lua", "hook", "it has no \x1btable", Mode::timed},
                               {"lua", "hook", "it has no \x1btable", Mode::count}});
    const Rows why{"The hook took over from the wrapper: it has no \\x1btable."};
    CHECK(caveats(p) == why);
    CHECK(contains(headline(p), "by the hook"));
    CHECK(contains(summary(p, {}, {}), why[0]));
}

TEST_CASE("under CPython's hook the header says what became of specialisation and of the times") {
    const auto caveats_in = [](Mode mode, const Profile& p) {
        return joined(caveats(seen_by({{"python", "hook", "", mode}}, p)), "\n");
    };
    CHECK(caveats_in(Mode::timed, shop()) == "Under the hook, Python's specialisation was off, so "
                                             "times can be far off: check them with mode sample.");
    CHECK(contains(caveats_in(Mode::calls, shop()), "may have been off, so times can be far off"));
    CHECK(contains(caveats_in(Mode::count, sampled_shop(1000)), "mode sample, where it was on"));
    Profile counted = shop();
    counted.measured = opscope::profile::measured_in(Mode::count);
    CHECK(contains(caveats_in(Mode::count, counted), "was off. That changes no count"));
    CHECK(caveats_in(Mode::sample, sampled_shop(1000)).empty());
}

TEST_CASE("the header tells of two methods only within one language") {
    CHECK(caveats(seen_by({python_hook, python_wrapper})).at(0) ==
          "Some runs of Python used the hook, and others the wrapper.");
    CHECK(contains(caveats(seen_by({python_hook, python_wrapper}, with_add(1, 0, {}))).at(0),
                   "all count as plain"));
    CHECK(caveats(seen_by({{"lua", "hook", "", Mode::timed}, python_wrapper})).empty());
}

TEST_CASE("a run that was read from outside is not said to have used the wrapper") {
    CHECK(caveats(seen_by({{"lua", "hook", "", Mode::count}, {"lua", "remote", "", Mode::sample}}))
              .empty());
}

TEST_CASE("a hot site has a problem if it mostly stays plain or is retried often") {
    CHECK(problem_of(with_add(1000, 2, {})) == "stays plain");
    CHECK(problem_of(with_add(1000, 2, {{"int", 499}})) == "stays plain");
    CHECK(problem_of(with_add(1000, 2, {{"int", 250}, {"float", 250}})).empty());
    CHECK(problem_of(with_add(999, 20, {})).empty());
    CHECK(problem_of(with_add(1000, 1, {})).empty());

    CHECK(problem_of(with_add(5000, 10, {{"int", 5000}})) == "keeps changing");
    CHECK(problem_of(with_add(5500, 10, {{"int", 5500}})).empty());
    CHECK(problem_of(with_add(1000, 9, {{"int", 1001}})).empty());
    Profile many = with_add(5000, 10, {{"int", 5000}});
    many.runs = 10;
    CHECK(problem_of(many).empty());
}

TEST_CASE("the escape view lists the sites with a problem, where the run saw forms") {
    const Profile p = with_add(2000, 40, {{"add_float", 500}, {"add_int", 1000}});
    CHECK(contains(squeezed(escape_view(p, {})),
                   "Hot ops that failed to specialise\n"
                   "executions plain retries problem offset op function line\n"
                   "2,000 25.0% 40 keeps changing 1 add Shop::total shop.pl:5\nAn op stays"));
    CHECK(contains(escape_view(with_add(2000, 1, {{"add_int", 1999}}), {}), "No hot op failed"));
    CHECK_FALSE(contains(escape_view(shop(), {}), "specialise"));
}

TEST_CASE("annotated ops show their forms, the commonest first") {
    AnnotateOptions options;
    options.ops = true;
    const Forms forms{{"add_float\n", 500}, {"add_int", 1000}};
    CHECK(contains(annotate(with_add(2000, 1, forms), options),
                   "@1 add as add_int 50.0%, add_float\\x0a 25.0%\n"));
    CHECK(contains(annotate(with_add(2000, 6, {}), options), "@1 add, stays plain (6 retries)\n"));
}

TEST_CASE("a timed profile and a mixed one compare by ops, and by time with a caveat") {
    const Profile timed = compensated(shop());
    const Profile mixed = sampled_shop(1000);
    CHECK(common_metric(timed, mixed) == Metric::ops);
    CHECK(common_metric(mixed, timed) == Metric::ops);
    CHECK(contains(usual_diff({timed, mixed, Metric::ops}), "--metric time"));
    CHECK_FALSE(contains(usual_diff({timed, timed, Metric::ops}), "--metric time"));
    CHECK(contains(usual_diff({timed, mixed, Metric::time}),
                   "Beware: the old times are from timed mode and the new from mixed mode"));
    CHECK(gate({timed, mixed, Metric::time}, 0).passed);

    Profile on_cpu = mixed;
    on_cpu.clock = "cpu";
    CHECK(common_metric(timed, on_cpu) == Metric::time);
    CHECK(contains(gate({timed, on_cpu, Metric::time}, 0).reason, "do not compare"));
}

TEST_CASE("times under the hook and under the wrapper compare with a caveat") {
    const Profile hooked = seen_by({python_hook});
    const Profile wrapped = seen_by({python_wrapper});
    CHECK(contains(time_caveat(hooked, wrapped), "only the old times were taken under the hook"));
    CHECK(contains(time_caveat(wrapped, hooked), "only the new times"));
    CHECK(common_metric(hooked, wrapped) == Metric::ops);
    CHECK(time_caveat(hooked, hooked).empty());
    CHECK(time_caveat(hooked, shop()).empty());

    const Profile two_runs = seen_by(
        {{"lua", "hook", "", Mode::count}, {"lua", "hook", "", Mode::sample}}, sampled_shop(1000));
    const Profile one_run = seen_by({{"lua", "wrapper", "", Mode::mixed}}, sampled_shop(1000));
    CHECK(common_metric(two_runs, one_run) == Metric::time);
}
