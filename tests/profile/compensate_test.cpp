#include "lineinfo/languages.hpp"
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

TEST_CASE("an op that calls back many times loses the overhead of each of those calls") {
    constexpr std::uint64_t callbacks = 10;
    Profile run = loop({25, 25, 25, 2000});
    run.functions.resize(2);
    run.sites[3].offset = 3;
    const double alone = kept(run)[3];
    run.calls.push_back({0, 1, 0, 3, callbacks * often, {}});
    const double half_call = find_language("lua")->prices.timed_call / 2;
    CHECK(alone - kept(run)[3] == doctest::Approx(callbacks * half_call).epsilon(0.05));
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

namespace {

constexpr std::uint64_t millisecond = 1'000'000;
const StubPrices stub_prices = find_language("python")->stub_prices.value_or(StubPrices{});

/// A run of mode `mixed` under the wrapper, with a sample each millisecond.
struct SampledRun {
    Profile run;
    StubWork work{.dispatches = {}, .pace_ns = usual_pace_ns, .paces = 1};

    SampledRun() { run.notes = {{"language", "python"}, {"method", "wrapper"}}; }

    /// Adds a site whose stubs took `stub_ms` at the usual pace.
    void add(Index function, double stub_ms, std::uint64_t samples) {
        const auto count = static_cast<std::uint64_t>(stub_ms * millisecond / stub_prices.dispatch);
        run.ops = {"ADD"};
        run.functions.resize(std::max<std::size_t>(run.functions.size(), function + 1));
        run.sites.push_back(
            {.function = function, .self = {count, samples * millisecond, samples}});
        run.total += run.sites.back().self;
        work.dispatches.push_back(count);
    }

    [[nodiscard]] double overhead_ms(Index function) const {
        const auto overheads = overhead_of_stubs(run, work);
        double sum = 0;
        for (std::size_t i = 0; i < overheads.size(); ++i) {
            sum += run.sites[i].function == function ? static_cast<double>(overheads[i]) : 0;
        }
        return sum / millisecond;
    }
};

} // namespace

TEST_CASE("a function loses the time of its stubs, at the pace that the run measured") {
    SampledRun sampled;
    sampled.add(0, 100, 500);
    sampled.add(1, 10, 500);
    CHECK(sampled.overhead_ms(0) == doctest::Approx(100).epsilon(0.001));
    CHECK(sampled.overhead_ms(1) == doctest::Approx(10).epsilon(0.001));
    sampled.work.pace_ns *= 1.5;
    CHECK(sampled.overhead_ms(0) == doctest::Approx(150).epsilon(0.001));
}

TEST_CASE("caller and callee each lose half of the overhead of a call") {
    SampledRun sampled;
    sampled.add(0, 100, 900);
    sampled.add(1, 100, 900);
    sampled.run.calls.push_back({.caller = 0, .callee = 1, .count = millisecond, .inclusive = {}});
    for (const Index function : {0U, 1U}) {
        CHECK(sampled.overhead_ms(function) ==
              doctest::Approx(100 + stub_prices.call / 2).epsilon(0.001));
    }
}

TEST_CASE("sites and functions that got a sample pay for the stubs of those that got none") {
    for (const bool is_one_function : {true, false}) {
        SampledRun sampled;
        for (Index i = 0; i < 1000; ++i) {
            sampled.add(is_one_function ? 0 : i, 0.002, i % 100 == 0 ? 1 : 0);
        }
        const auto overheads = overhead_of_stubs(sampled.run, sampled.work);
        CHECK(static_cast<double>(overheads[500]) / millisecond ==
              doctest::Approx(0.2).epsilon(0.002));
        CHECK(overheads[501] == 0);
    }
}

TEST_CASE("a long op among cheap ones keeps its time, and no sampled op loses all of its own") {
    SampledRun sampled;
    sampled.add(0, 500, 100); // More than it was seen to take.
    sampled.add(0, 0.001, 5000);
    const auto overheads = overhead_of_stubs(sampled.run, sampled.work);
    CHECK(overheads[0] > 30 * millisecond);
    CHECK(overheads[0] < 90 * millisecond);
    CHECK(overheads[1] < millisecond);
}

TEST_CASE("a run with no stubs, or that never measured its pace, stays as it was sampled") {
    SampledRun sampled;
    sampled.add(0, 100, 500);
    SUBCASE("under the hook") {
        sampled.run.notes.erase("method");
    }
    SUBCASE("under the wrapper of a loop") {
        sampled.run.notes["language"] = "perl";
    }
    SUBCASE("no pace") {
        sampled.work.paces = 0;
    }
    CHECK(overhead_of_stubs(sampled.run, sampled.work).empty());
}

TEST_CASE("timed ops have the hook's prices unless the run says that it was wrapped") {
    Profile run = loop({24, 25, 26, 1000}, "python");
    const auto unnoted = kept(run);
    run.notes["method"] = "hook";
    CHECK(kept(run) == unnoted);
    run.notes["method"] = "wrapper";
    CHECK(kept(run) != unnoted);
}
