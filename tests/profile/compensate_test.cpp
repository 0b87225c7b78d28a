#include "profile/read/read.hpp"
#include "profile/transform/compensate.hpp"
#include "profile/transform/overhead.hpp"
#include "tests/profile/random_run.hpp"

#include <doctest/doctest.h>

#include <set>

using namespace opscope;
using namespace opscope::profile;

namespace {

constexpr double clock_ns = 11.5;
constexpr std::uint64_t often = 1'000'000;

/// One function, with a site of `often` executions for each mean time.
Profile loop(const std::vector<std::uint64_t>& means, const char* language = "lua") {
    Profile run;
    run.notes["language"] = language;
    run.ops = {"ADD", "RESUME"};
    run.functions.resize(1);
    for (const std::uint64_t mean : means) {
        run.sites.push_back({.self = {often, often * mean}});
    }
    return run;
}

/// What is left of each site's mean time.
std::vector<double> kept(const Profile& run) {
    const auto overheads = overhead_of_sites(run, clock_ns);
    std::vector<double> means;
    for (std::size_t i = 0; i < overheads.size(); ++i) {
        means.push_back(static_cast<double>(run.sites[i].self[Metric::time] - overheads[i]) /
                        often);
    }
    return means;
}

std::vector<std::uint64_t> inclusive_times_in_tree(const Profile& run) {
    std::vector<std::uint64_t> times(run.functions.size());
    for (Index i = 0; i < run.tree.size(); ++i) {
        std::set<Index> path;
        for (Index at = i; at != no_index; at = run.tree[at].parent) {
            path.insert(run.tree[at].function);
        }
        for (const Index function : path) {
            times[function] += run.tree[i].self[Metric::time];
        }
    }
    return times;
}

Profile random_run(unsigned seed) {
    return read_bytes(test::record<Totals>(seed, 400, 2).bytes, "run");
}

/// From none of a site's time to all of it.
std::vector<std::uint64_t> uneven_overheads(const Profile& run) {
    std::vector<std::uint64_t> overheads;
    for (const profile::Site& site : run.sites) {
        overheads.push_back(site.self[Metric::time] * (overheads.size() % 5) / 4);
    }
    return overheads;
}

} // namespace

TEST_CASE("an op at the floor gets a small price, and a costly op loses only the floor") {
    const auto means = kept(loop({24, 25, 26, 1000}));
    CHECK(means[0] > 2);
    CHECK(means[2] < 5);
    CHECK(means[3] == doctest::Approx(975).epsilon(0.005));
}

TEST_CASE("a machine ten times as slow gives the same shares") {
    const auto quick = kept(loop({24, 30, 60, 500}));
    const auto slow = kept(loop({240, 300, 600, 5000}));
    for (std::size_t i = 0; i < quick.size(); ++i) {
        CHECK(slow[i] == doctest::Approx(10 * quick[i]));
    }
}

TEST_CASE("neither ops that no hook saw nor a program without cheap ops mislead the floor") {
    CHECK(kept(loop({25, 25, 0, 0}))[0] == kept(loop({25, 25}))[0]);
    CHECK(kept(loop({5000, 5000}, "an embedder's"))[0] > 4950);
}

TEST_CASE("the jitter of a slow clock is not taken for work") {
    const Profile run = loop({1100, 1100, 1350});
    CHECK(run.sites[2].self[Metric::time] - overhead_of_sites(run, 1080)[2] < 5 * often);
}

TEST_CASE("calls and resumes take their overhead from the ops above the floor") {
    Profile run = loop({26, 26, 26, 90}, "python");
    const auto alone = kept(run);
    run.functions[0].inclusive[Metric::ops] = 4 * often;
    run.calls.push_back({.count = often, .inclusive = {4 * often, 0}});
    const auto called = kept(run);
    CHECK(called[0] == alone[0]);
    CHECK(called[3] < alone[3] - 40);
    CHECK(called[3] >= called[0]);

    run.calls[0].count = 0;
    CHECK(kept(run) == alone);
    run.sites[3].op = 1;
    CHECK(kept(run) == called);
}

TEST_CASE("after compensation the sites, tree, calls and threads still agree exactly") {
    for (unsigned seed = 0; seed < 30; ++seed) {
        CAPTURE(seed);
        Profile run = random_run(seed);
        compensate(run, uneven_overheads(run));
        validate(run);
        std::vector<std::uint64_t> inclusive;
        std::vector<std::uint64_t> called(run.functions.size());
        for (const profile::Function& function : run.functions) {
            inclusive.push_back(function.inclusive[Metric::time]);
        }
        for (const Call& call : run.calls) {
            called[call.callee] += call.inclusive[Metric::time];
        }
        CHECK(inclusive == inclusive_times_in_tree(run));
        CHECK(inclusive == called);
        CHECK(run.threads.at(0).self[Metric::time] + run.threads.at(1).self[Metric::time] ==
              run.total[Metric::time]);
    }
}

TEST_CASE("a truncated tree still sums to the compensated total") {
    Profile run = random_run(1);
    for (std::size_t i = run.tree.size() / 2; i < run.tree.size(); ++i) {
        run.tree[i].function = no_index;
    }
    compensate(run, uneven_overheads(run));
    validate(run);
    Cost sum;
    for (const Node& node : run.tree) {
        sum += node.self;
    }
    CHECK(sum == run.total);
}

TEST_CASE("a function keeps its waiting under one caller and loses its overhead under another") {
    Profile run = loop({25});
    run.tree = {{no_index, 0, 1, {1, 5'000'000}}, {no_index, 0, 1, {often - 1, 20'000'000}}};
    run.total = run.functions[0].self = run.functions[0].inclusive = run.sites[0].self;
    compensate(run, std::vector<std::uint64_t>{18'000'000});
    CHECK(run.tree[0].self[Metric::time] == doctest::Approx(5'000'000).epsilon(0.001));
}
