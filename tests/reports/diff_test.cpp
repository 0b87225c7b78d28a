#include "reports/compare/gate.hpp"
#include "reports/compare/likeness.hpp"
#include "reports/compare/match.hpp"
#include "tests/reports/shop.hpp"

#include <doctest/doctest.h>

#include <algorithm>

using namespace opscope::reports;
using namespace opscope::reports::testing;
using opscope::Metric;

namespace {

/// The same program in another folder, with three lines added at the top.
Profile moved(Profile p) {
    p.files[0] = {"/new/shop.pl", "\n\n\n" + p.files[0].source};
    for (auto& function : p.functions) {
        function.line += function.line == 0 ? 0 : 3;
    }
    for (auto& site : p.sites) {
        site.line += 3;
    }
    return p;
}

Profile with_ops(std::uint64_t ops) {
    Profile p = shop();
    p.total[Metric::ops] = ops;
    return p;
}

} // namespace

TEST_CASE("code that only moved shows no change") {
    const Rows lines = rows(usual_diff({shop(), moved(shop()), Metric::ops}));
    CHECK(joined(Rows(lines.begin() + 4, lines.end()), "\n") == "\nTotal ops 602 → 602, unchanged");
}

TEST_CASE("growth comes first and savings last, at their new places") {
    Profile after = moved(shop());
    after.functions[price].self[Metric::time] = 9'000'000;
    after.sites[4].self[Metric::time] = 8'500'000;
    after.functions[total].self[Metric::time] = 1'500'000;
    after.sites[2].self[Metric::time] = 500'000;
    const std::string report = squeezed(usual_diff({shop(), after, Metric::time}));
    CHECK(contains(report, "+3.00 ms +50.0% 6.00 ms 9.00 ms Shop::price /new/shop.pl:4\n"
                           "-1.50 ms -50.0% 3.00 ms 1.50 ms Shop::total /new/shop.pl:7\n"));
    CHECK(contains(report, "+3.00 ms +50.0% 6.00 ms 9.00 ms /new/shop.pl:5 $a * $b;\n"));
}

TEST_CASE("an edited line is matched by its neighbours when lines are added above it") {
    Profile before = shop();
    before.sites.push_back({top, 0, 0, 0, 1, 8, {5, 0}});
    before.files[0].source += "print 1;\n";
    Profile after = moved(before);
    after.files[0].source.replace(after.files[0].source.rfind('1'), 1, "2");
    for (const LineMatch& match : match_lines(before, after, match_functions(before, after))) {
        CHECK(match.before.value_or(Line{}).line + 3 == match.after.value_or(Line{}).line);
    }
}

TEST_CASE("a renamed function is new, and the old one gone") {
    Profile after = shop();
    after.functions[price].name = "Shop::cost";
    const std::string report = squeezed(usual_diff({shop(), after, Metric::ops}));
    CHECK(contains(report, "+200 new 0 200 Shop::cost"));
    CHECK(contains(report, "-200 gone 200 0 Shop::price"));
}

TEST_CASE("anonymous functions that swap places are told apart by their text") {
    Profile before = shop();
    before.functions[price].name = "__ANON__[shop.pl:1]";
    before.functions[total].name = "__ANON__[shop.pl:4]";
    Profile after = before;
    after.files[0].source = "sub total {\n\n\nsub price {\n";
    CHECK(std::ranges::any_of(match_functions(before, after), [](FunctionMatch match) {
        return match.before == price && match.after == total;
    }));
}

TEST_CASE("the gate passes growth of exactly the limit, and not one op more") {
    CHECK(gate({with_ops(1000), with_ops(1023), Metric::ops}, 2.3).passed);
    CHECK_FALSE(gate({with_ops(1000), with_ops(1024), Metric::ops}, 2.3).passed);
    CHECK(gate({with_ops(1000), with_ops(500), Metric::ops}, 0).passed);
}

TEST_CASE("the gate fails on profiles that prove nothing") {
    Profile cut = with_ops(5);
    cut.complete = false;
    CHECK(gate({shop(), cut, Metric::ops}, 2).reason == "the new profile is incomplete");
    CHECK_FALSE(gate({shop(), with_ops(0), Metric::ops}, 2).passed);
    CHECK_FALSE(gate({shop(), sampled_shop(1000), Metric::time}, 2).passed);
    CHECK_FALSE(gate({sampled_shop(1'000'000), sampled_shop(1'000'000), Metric::time}, 2).passed);
}

TEST_CASE("ops are compared when a profile has no time, and asking for time is an error") {
    Profile counted = shop();
    counted.measured = {.metrics = {Metric::ops}, .calls = true};
    CHECK(common_metric(shop(), shop()) == Metric::time);
    CHECK(common_metric(shop(), counted) == Metric::ops);
    CHECK_THROWS_WITH(usual_diff({shop(), counted, Metric::time}), doctest::Contains("no times"));
}

TEST_CASE("a change of time is noise if it is within two standard deviations of sampling") {
    const auto sampled = [](std::uint64_t samples) {
        Profile p = sampled_shop(10'000);
        p.total = {602, 10'000'000'000, 10'000};
        p.functions[price].self = {200, samples * 1'000'000, samples};
        return p;
    };
    const auto is_noise = [&](std::uint64_t before, std::uint64_t after) {
        return changes({sampled(before), sampled(after), Metric::time}, Subject::function)
            .at(0)
            .is_noise;
    };
    CHECK(is_noise(0, 3));
    CHECK_FALSE(is_noise(0, 8));
    CHECK(is_noise(100, 125));
    CHECK_FALSE(is_noise(100, 135));
    CHECK(contains(squeezed(usual_diff({sampled(100), sampled(125), Metric::time})),
                   "+25.0 ms +25.0% noise 100 ms 125 ms Shop::price"));
}
