#include "reports/trust.hpp"
#include "reports/views/summary.hpp"
#include "reports/views/view.hpp"
#include "tests/reports/shop.hpp"

#include <doctest/doctest.h>

using namespace opscope::reports;
using namespace opscope::reports::testing;
using opscope::Metric;

TEST_CASE("functions are ranked by self time, and idle ones are left out") {
    CHECK(squeezed(function_view(shop(), {})) ==
          "share self inclusive share calls ops function defined at\n"
          "60.0% 6.00 ms 6.00 ms 60.0% 100 200 Shop::price shop.pl:1\n"
          "30.0% 3.00 ms 9.00 ms 90.0% 1 400 Shop::total shop.pl:4\n"
          "10.0% 1.00 ms 10.0 ms 100.0% 1 2 main shop.pl");
}

TEST_CASE("each sort key puts another function first") {
    const auto first = [](Sort sort) { return rows(function_view(shop(), {.sort = sort}))[1]; };
    CHECK(contains(first(Sort::inclusive), "main"));
    CHECK(contains(first(Sort::ops), "Shop::total"));
    CHECK(contains(first(Sort::count), "Shop::price"));
}

TEST_CASE("a limit says how much it left out") {
    CHECK(rows(function_view(shop(), {.limit = 1}))[2] ==
          "… and 2 more (40.0%): --limit 0 shows all.");
}

TEST_CASE("a line's hits are those of its most executed op") {
    CHECK(rows(line_view(shop(), {}))[2] == "30.0% 3.00 ms 300 400 shop.pl:5 $t += price();");
}

TEST_CASE("focus and ignore narrow the sums of opcodes, but not the whole they are shares of") {
    const ViewOptions options{.filter = {compile_pattern("^Shop"), compile_pattern("price|idle")}};
    CHECK(squeezed(op_view(shop(), options)) == "share self count each op\n"
                                                "20.0% 2.00 ms 300 6.67 µs add\n"
                                                "10.0% 1.00 ms 100 10.0 µs entersub");
}

TEST_CASE("a site shows its offset and annotations") {
    Profile p = shop();
    p.annotations.push_back({{"xs", "List::Util::sum"}});
    p.sites[4].annotations = 1;
    CHECK(rows(site_view(p, {}))[1] ==
          "55.0% 5.50 ms 100 1 multiply xs=List::Util::sum Shop::price shop.pl:2");
}

TEST_CASE("a pair shows how often its first op is followed by its second") {
    CHECK(rows(pair_view(shop(), {}))[1] == "24.9% 150 50.0% 20.0% add add");
    CHECK(contains(rows(pair_view(shop(), {}))[2], " never "));
}

TEST_CASE("escapes are a share of their site's executions") {
    CHECK(squeezed(escape_view(shop(), {})) == "escapes share executions offset op function line\n"
                                               "25 25.0% 100 1 multiply Shop::price shop.pl:2");
}

TEST_CASE("calls from one line are summed among a function's callees") {
    const std::string report = squeezed(caller_view(shop(), total, {}));
    CHECK(contains(report, "called by called at\n90.0% 9.00 ms 1 main shop.pl:7"));
    CHECK(contains(report, "callee called at\n60.0% 6.00 ms 100 Shop::price shop.pl:5"));
}

TEST_CASE("a function whose callers are filtered out is not said to have none") {
    CHECK(caller_view(shop(), total, {.filter = {.focus = compile_pattern("nothing")}})
              .ends_with("No caller fits the patterns.\n\nNo callee fits the patterns.\n"));
}

TEST_CASE("the tree shows truncated paths, and ignoring a function takes its cost from above") {
    Profile p = shop();
    p.tree.push_back({0, no_index, 3, {1, 1000}});
    CHECK(squeezed(tree_view(
              p, {.terminal = {.width = 80}, .filter = {.ignore = compile_pattern("price")}})) ==
          "share inclusive self calls function\n"
          "40.0% 4.00 ms 1.00 ms 1 main\n"
          "30.0% 3.00 ms 3.00 ms 1 ├ Shop::total\n"
          "0.0% 1.00 µs 1.00 µs 3 └ [truncated]");
}

TEST_CASE("a tree 100,000 deep is shown whole, in lines of bounded length") {
    Profile p = shop();
    for (Index parent = 2; p.tree.size() < 100'000; ++parent) {
        p.tree.push_back({parent, price, 1, {}});
    }
    const std::string report = tree_view(p, {.limit = 0});
    CHECK(report.ends_with("[99999] Shop::price  shop.pl:1\n"));
    CHECK(report.size() < 120 * p.tree.size());
}

TEST_CASE("the timeline merges neighbours, shows time outside guest code, and has a total") {
    Profile p = shop();
    p.threads[0].timeline = {{0, 10'000'000, price},
                             {10'000'000, 20'000'000, price},
                             {30'000'000, 10'000'000, no_index}};
    p.threads[0].self[Metric::time] = 30'000'000;
    const Rows lines = rows(timeline_view(p, {.terminal = {.width = 72}}));
    CHECK(lines[2] == "25.0% 10.0 ms ························████████ [outside guest code]");
    CHECK(lines[5] == "0.000 s 30.0 ms Shop::price shop.pl:1");
    CHECK(lines.back() == "Total: 40.0 ms elapsed.");
}

TEST_CASE("a timeline that is longer than the costs says that it has the overhead") {
    Profile p = shop();
    p.threads[0].timeline = {{0, 30'000'000, price}, {30'000'000, 10'000'000, no_index}};
    p.threads[0].self[Metric::time] = 30'000'000;
    CHECK(!contains(timeline_view(p, {}), "overhead left in"));
    p.compensated = true;
    CHECK(contains(timeline_view(p, {}), "overhead left in"));
    p.compensated = false;
    p.threads[0].self[Metric::time] = 25'000'000;
    CHECK(contains(timeline_view(p, {}), "overhead left in"));
}

TEST_CASE("a view that lacks its data names a mode that has it") {
    Profile p = shop();
    p.measured = {.metrics = {Metric::time}, .calls = true};
    CHECK_THROWS_WITH(line_view(p, {}), doctest::Contains("-m count"));
    CHECK_THROWS_WITH(pair_view(p, {}), doctest::Contains("-m count"));
    CHECK_THROWS_WITH(timeline_view(p, {}), doctest::Contains("-m sample"));
    CHECK_THROWS_WITH(function_view(p, {.sort = Sort::ops}), doctest::Contains("-m count"));
    p.measured.calls = false;
    CHECK_THROWS_WITH(function_view(p, {.sort = Sort::count}), doctest::Contains("-m count"));
}

TEST_CASE("only figures that rest on too few samples are marked") {
    const Rows lines = rows(function_view(sampled_shop(200'000), {}));
    CHECK(lines[2].starts_with("30.0% 3.00 ms 9.00 ms 90.0% 1 15 "));
    CHECK(lines[3].starts_with("10.0% ~1.00 ms 10.0 ms 100.0% 1 5 "));
    CHECK(lines[4] == "~ rests on fewer than 10 samples.");
    CHECK_FALSE(contains(function_view(sampled_shop(1000), {}), "~"));
}

TEST_CASE("a run too short to sample says so and ranks by ops") {
    const Profile p = sampled_shop(1'000'000);
    CHECK(contains(header(p, {}), "10 samples\nThe run was too short to sample"));
    CHECK(rows(function_view(p, {}))[1] == "66.4% 400 600 99.7% 1 Shop::total shop.pl:4");
}

TEST_CASE("the header gives the command, mode, clock and overhead, and owns up to a cut run") {
    Profile p = shop();
    p.overhead_ns = 2'500'000;
    p.complete = false;
    const Rows lines = rows(header(p, {}));
    CHECK(lines[0] == "perl shop.pl");
    CHECK(lines[1] == "timed mode, 10.0 ms wall time, 602 ops, about 25% overhead");
    CHECK(contains(lines[2], "incomplete"));
}

TEST_CASE("every view fits the terminal, and no name can send it an escape") {
    Profile p = shop();
    p.functions[price].name = std::string(5000, 'n') + "\x1b[2J\n日本\xff";
    p.files[0] = {std::string(300, 'd') + "\x1b.pl", "\n\x1b]0;title\a" + std::string(900, 's')};
    p.ops[2] = "op\x1b";
    p.threads[0].name = "thread\x1b";
    p.threads[0].timeline = {{0, 1000, price}};
    for (const auto view : {function_view, line_view, op_view, site_view, pair_view, escape_view,
                            tree_view, timeline_view, thread_view}) {
        for (const std::size_t width : {60, 80, 132}) {
            const std::string report = view(p, {.terminal = {.width = width}});
            for (const std::string_view line : split_lines(report)) {
                CHECK(width_of(line) <= width);
                CHECK(printable_source(line) == line);
            }
        }
    }
    CHECK(contains(function_view(p, {}), printable(p.functions[price].name)));
}

TEST_CASE("a narrow terminal drops a path's folders, and the start of a name in the tree") {
    Profile p = shop();
    p.files[0].name = "/usr/share/perl/5.36/Some/Long/Path/shop.pl";
    p.functions[price].name = "A::Rather::Deeply::Nested::Shop::price";
    const ViewOptions options{.terminal = {.width = 60}};
    CHECK(rows(line_view(p, options))[1].ends_with(" …/Path/shop.pl:2 $a * $b;"));
    CHECK(rows(tree_view(p, options))[3].ends_with("└ …:Nested::Shop::price"));
}

TEST_CASE("the summary gives the top functions and lines, and a command that a shell can run") {
    const Rows paths{"my run", "my run.12"};
    const std::string text = summary(shop(), paths, {});
    CHECK(contains(text, "Shop::price"));
    CHECK(contains(text, "$a * $b;"));
    CHECK(contains(text, "opscope report 'my run' 'my run.12'\n"));
    CHECK(contains(summary(shop(), Rows{"a", "a.1", "a.2"}, {}), "opscope report\n"));
}
