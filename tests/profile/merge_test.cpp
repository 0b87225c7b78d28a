#include "tests/profile/figures.hpp"
#include "tests/profile/merge.hpp"

#include <doctest/doctest.h>

using namespace opscope::profile;
using doctest::Contains;
using opscope::Metric;
using opscope::Mode;
using opscope::test::merge;
using opscope::test::warns;

namespace {

/// One function with one site: 10 ops, 500 ns and 2 calls, as far as `mode` measures them.
Profile run(Mode mode, const std::string& clock = "wall") {
    Profile run;
    run.mode = mode;
    run.clock = clock;
    run.measured = measured_in(mode);
    run.total = {run.measured.has(Metric::ops) ? 10U : 0, run.measured.has(Metric::time) ? 500U : 0,
                 run.measured.has(Metric::samples) ? 5U : 0};
    const std::uint64_t calls = run.measured.calls ? 2 : 0;
    run.files = {{"a.x", "text"}};
    run.ops = {"add"};
    run.functions = {{"f", 0, 1, calls, run.total, run.total}};
    run.sites.resize(mode == Mode::calls ? 0 : 1, {.self = run.total});
    run.calls = {{.count = calls, .inclusive = run.total}};
    run.tree = {{no_index, 0, calls, run.total}};
    run.threads = {{7, 0, "", run.total, {}}};
    return run;
}

Profile merged(std::vector<Profile> parts) {
    Profile sum = merge(std::move(parts));
    validate(sum);
    return sum;
}

} // namespace

TEST_CASE("merging random runs adds their figures, whatever the order of their tables") {
    using namespace opscope::test;
    Truths expected;
    std::vector<Profile> parts;
    for (unsigned seed = 0; seed < 10; ++seed) {
        const Recording recording = record<opscope::Totals>(seed, 60);
        parts.push_back(read(recording.bytes));
        for (const auto& [name, truth] : recording.truths) {
            Truth& sum = expected[name];
            sum = {sum.calls + truth.calls, sum.ops + truth.ops, sum.self_ns + truth.self_ns,
                   sum.inclusive_ns + truth.inclusive_ns};
        }
    }
    const Profile forward = merged(parts);
    const Profile backward = merged({parts.rbegin(), parts.rend()});
    CHECK(truths_of(forward) == expected);
    CHECK(forward.runs == 10);
    CHECK(forward.warnings.empty());
    CHECK(sites_of(forward) == sites_of(backward));
    CHECK(calls_of(forward) == calls_of(backward));
    CHECK(forward.tree.size() == backward.tree.size());
}

TEST_CASE("a count run and a sample run make one mixed run") {
    const Profile sum = merged({run(Mode::sample, "cpu"), run(Mode::count)});
    CHECK(sum.mode == Mode::mixed);
    CHECK(sum.clock == "cpu");
    CHECK((sum.measured.has(Metric::ops) && sum.measured.calls && sum.measured.op_time &&
           sum.measured.has(Metric::samples)));
    CHECK(sum.total == Cost{10, 500, 5});
    CHECK(sum.sites.size() == 1);
    CHECK(sum.runs == 1);
    CHECK(sum.threads.size() == 1);
    CHECK(sum.threads[0].self == sum.total);
    CHECK(sum.warnings.empty());
}

TEST_CASE("counts and samples of different work are flagged") {
    Profile other = run(Mode::sample);
    other.command = "another";
    CHECK(warns(merged({run(Mode::count), other}), "the times are of `another`"));
    CHECK(warns(merged({run(Mode::count), run(Mode::count), run(Mode::sample)}), "2 processes"));
}

TEST_CASE("runs of different modes or clocks keep what all measured") {
    const auto check = [](Profile a, Profile b, Mode mode, Cost total, std::uint64_t calls) {
        const Profile sum = merged({std::move(a), std::move(b)});
        CHECK(sum.mode == mode);
        CHECK(sum.total == total);
        CHECK(sum.functions.at(0).calls == calls);
        CHECK(sum.measured.has(Metric::time) == (total[Metric::time] > 0));
        CHECK(warns(sum, "only the figures that they have in common"));
    };
    check(run(Mode::timed), run(Mode::count), Mode::count, {20, 0, 0}, 4);
    check(run(Mode::timed), run(Mode::timed, "cpu"), Mode::count, {20, 0, 0}, 4);
    check(run(Mode::timed), run(Mode::calls), Mode::calls, {0, 1000, 0}, 4);
    check(run(Mode::timed), run(Mode::sample), Mode::sample, {0, 1000, 0}, 0);
    check(run(Mode::timed), run(Mode::mixed), Mode::mixed, {20, 1000, 0}, 4);
    CHECK_THROWS_WITH(merge({run(Mode::sample), run(Mode::sample, "cpu")}),
                      Contains("no figure in common"));
}

TEST_CASE("a file that was edited between runs keeps its first text, with a warning") {
    Profile later = run(Mode::timed);
    later.files[0].source = "edited";
    const Profile sum = merged({run(Mode::timed), later});
    CHECK(sum.files.at(0).source == "text");
    CHECK(warns(sum, "a.x was not always the same"));
}

TEST_CASE("code that two processes made under one name keeps each its own text") {
    std::vector<Profile> parts;
    for (const char* text : {"first", "second", "first", "second"}) {
        parts.push_back(run(Mode::timed));
        parts.back().files[0] = {"<string>", text};
    }
    const Profile sum = merged(parts);
    CHECK(sum.warnings.empty());
    REQUIRE(sum.files.size() == 2);
    CHECK(sum.files[1].name == "<string> (text 2)");
    CHECK(sum.files[1].source == "second");
    CHECK(sum.functions.size() == 2 * parts[0].functions.size());
}

TEST_CASE("a thousand runs leave a bounded number of rows, spans and warnings") {
    Merger merger;
    for (int i = 0; i < 1000; ++i) {
        Profile part = run(Mode::timed);
        part.warnings = {std::to_string(i)};
        part.threads[0].timeline.resize(2000);
        merger.add(std::move(part));
    }
    const Profile sum = std::move(merger).finish();
    CHECK(sum.total[Metric::ops] == 10'000);
    CHECK(sum.sites.size() + sum.calls.size() + sum.tree.size() == 3);
    CHECK(sum.warnings.size() == 101);
    CHECK(sum.threads.back().timeline.capacity() == 0);
}

TEST_CASE("validation names the rule that a profile breaks") {
    const auto breaks = [](auto damage, const char* rule) {
        Profile profile = run(Mode::timed);
        damage(profile);
        CHECK_THROWS_WITH(validate(profile), Contains(rule));
    };
    breaks([](Profile& p) { p.functions[0].file = 1; }, "a function's file exists");
    breaks([](Profile& p) { p.sites[0].op = 1; }, "a site's");
    breaks([](Profile& p) { p.calls[0].caller = 1; }, "caller and callee exist");
    breaks([](Profile& p) { p.tree[0].parent = 0; }, "after its parent");
    breaks([](Profile& p) { p.pairs = {{0, 1, 1}}; }, "a pair's ops exist");
    breaks([](Profile& p) { ++p.total[Metric::time]; }, "self costs sum to the total");
    breaks([](Profile& p) { ++p.sites[0].self[Metric::ops]; }, "no more than their function");
    breaks([](Profile& p) { ++p.functions[0].inclusive[Metric::time]; }, "within the total");
    breaks([](Profile& p) { --p.functions[0].inclusive[Metric::time]; }, "holds self cost");
}
