#include "reports/filter.hpp"
#include "reports/high_level.hpp"
#include "reports/views/annotate.hpp"
#include "tests/reports/shop.hpp"

#include <doctest/doctest.h>

using namespace opscope::reports;
using namespace opscope::reports::testing;
using opscope::Metric;

TEST_CASE("a function is shown with its lines, their ops and their calls") {
    CHECK(squeezed(annotate(shop(), {.functions = {total}, .ops = true})) ==
          "\nshop.pl: 3.00 ms (30.0%)\n"
          "share self hits line source\n"
          "» Shop::total: 1 call, self 3.00 ms (30.0%), inclusive 9.00 ms (90.0%)\n"
          "4 sub total {\n"
          "30.0% 3.00 ms 300 5 ▉ $t += price();\n"
          "10.0% 1.00 ms 100 @0 entersub\n"
          "20.0% 2.00 ms 300 @1 add\n"
          "→ Shop::price: 100 calls, 6.00 ms (60.0%)\n"
          "6 }");
}

TEST_CASE("a large program shows the surroundings of its hot lines, and a named file all lines") {
    Profile p = shop();
    p.files[0].source += std::string(1000, '\n') + "# the end\n";
    CHECK(contains(annotate(p, {}), "$a * $b;"));
    CHECK_FALSE(contains(annotate(p, {}), "# the end"));
    CHECK(contains(annotate(p, {.files = {0}}), "# the end"));
}

TEST_CASE("a short script is shown whole, however large the libraries that it loads") {
    Profile p = shop();
    p.files[0].source += std::string(50, '\n') + "# the end\n";
    p.files.push_back({"library.pm", std::string(1000, '\n')});
    p.sites.push_back({top, 1, 0, 0, 1, 500, {1, 10}});
    CHECK(contains(annotate(p, {}), "# the end"));
    CHECK_FALSE(contains(annotate(p, {}), "library.pm"));
}

TEST_CASE("without source the lines that ran are still shown, however high their numbers") {
    Profile p = shop();
    p.files[0].source.clear();
    p.sites[4].line = 4'294'967'295;
    const std::string report = squeezed(annotate(p, {}));
    CHECK(contains(report, "source not available"));
    CHECK(contains(report, "55.0% 5.50 ms 100 4294967295"));
}

TEST_CASE("without sites a function's cost is on its first line") {
    Profile p = shop();
    p.measured = {.metrics = {Metric::time}, .calls = true};
    p.sites.clear();
    CHECK(contains(squeezed(annotate(p, {})), "60.0% 6.00 ms 100 1 █ sub price {"));
}

TEST_CASE("a function is found by its full name or its last part, and a near miss is offered") {
    CHECK(functions_named(shop(), "Shop::price") == std::vector{price});
    CHECK(functions_named(shop(), "price") == std::vector{price});
    CHECK_THROWS_WITH(functions_named(shop(), "rice"), doctest::Contains("try Shop::price"));
}

TEST_CASE("a function does not begin at the annotation that the one above it left") {
    Profile p = shop();
    for (const char* line : {"40", "50"}) {
        p.annotations.push_back({{"file", "shop.hll"}, {"line", line}});
    }
    p.sites[1].annotations = 1;
    p.sites[2].annotations = 2;
    CHECK(at_high_level(p).functions[total].line == 40);
    SUBCASE("as the last op of that one shows") {
        p.sites[4].annotations = 1;
    }
    SUBCASE("as an op that precedes any annotation shows") {
        p.ops[0] = "get_params";
    }
    CHECK(at_high_level(p).functions[total].line == 50);
    CHECK(at_high_level(p).sites[1].line == 50);
}

TEST_CASE("annotations move sites, calls and functions to the high-level source") {
    Profile p = shop();
    CHECK_THROWS_WITH(at_high_level(p), doctest::Contains("PARROT_PROFILING_ANNOTATIONS"));
    p.annotations.push_back({{"file", "shop.hll"}, {"line", "40"}});
    p.sites[1].annotations = p.sites[2].annotations = 1;
    const std::string report = squeezed(annotate(at_high_level(p), {.files = {1}}));
    CHECK(contains(report, "shop.hll: 3.00 ms"));
    CHECK(contains(report, "300 40 ▉\n→ Shop::price: 100 calls"));
}
