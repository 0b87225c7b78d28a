// These tests loop over the table of metrics and name none, so they cover a new row as it is added.
#include "reports/compare/gate.hpp"
#include "reports/exports/callgrind.hpp"
#include "reports/exports/exports.hpp"
#include "reports/exports/json.hpp"
#include "reports/headline.hpp"
#include "reports/html/html.hpp"
#include "reports/terminal/cells.hpp"
#include "reports/text.hpp"
#include "reports/views/view.hpp"
#include "tests/profile/merge.hpp"
#include "tests/reports/shop.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

namespace opscope::reports::testing {
namespace {

/// 101, 202 and so on: no metric's figure can pass for another's.
std::uint64_t figure_of(const MetricRow& metric) {
    return 101 * (position_of(metric.id) + 1);
}

/// One function with one site, which has `times` the figure of each metric.
Profile with_every_metric(std::uint64_t times = 1) {
    Profile p;
    p.mode = Mode::mixed;
    p.measured = profile::measured_in(p.mode);
    for (const MetricRow& metric : metrics) {
        p.measured.metrics.set(metric.id);
        p.total[metric.id] = times * figure_of(metric);
    }
    p.files = {{"a.x", "text"}};
    p.ops = {"add"};
    p.functions = {{"f", 0, 1, 1, p.total, p.total}};
    p.sites = {{.line = 1, .self = p.total}};
    p.calls = {{.count = 1, .inclusive = p.total}};
    p.tree = {{no_index, 0, 1, p.total}};
    p.threads = {{7, 0, "", p.total, {}}};
    return p;
}

std::string written(void (*write)(const Profile&, std::ostream&), const Profile& profile) {
    std::ostringstream out;
    write(profile, out);
    return out.str();
}

TEST_CASE("the headline and the flat views show every metric") {
    const Profile p = with_every_metric();
    for (const MetricRow& metric : metrics) {
        CAPTURE(metric.name);
        // The headline gives time in its parts. Collections are a share of the running time.
        const std::string amount = metric.id == Metric::gc
                                       ? percent(figure_of(metric), p.total[Metric::cpu])
                                       : format_amount(figure_of(metric), metric.id);
        CHECK(contains(headline(p), amount) == (metric.id != Metric::time));
        for (const auto view : {function_view, line_view, op_view, site_view, thread_view}) {
            CHECK(contains(view(p, {}), amount));
        }
    }
}

TEST_CASE("JSON has every metric under its own keys, and null for one that was not measured") {
    for (const MetricRow& metric : metrics) {
        CAPTURE(metric.name);
        Profile p = with_every_metric();
        const std::string json = written(write_json, p);
        const std::size_t tables = json.find("\"functions\"");
        CHECK(contains(json.substr(0, tables),
                       fmt::format("\"{}\":{}", metric.json.total, figure_of(metric))));
        CHECK(contains(json.substr(tables),
                       fmt::format("\"{}\":{}", metric.json.self, figure_of(metric))));
        p.measured.metrics.set(metric.id, false);
        CHECK_FALSE(contains(written(write_json, p), std::to_string(figure_of(metric))));
    }
}

TEST_CASE("the exports and the page have every selectable metric under its own name") {
    const Profile p = with_every_metric();
    std::string keys;
    std::string totals;
    std::ostringstream page;
    write_html(p, nullptr, page);
    for (const MetricRow& metric : selectable_metrics) {
        CAPTURE(metric.name);
        keys += fmt::format(" {}", metric.key);
        totals += fmt::format(" {}", figure_of(metric));
        CHECK(contains(written(write_speedscope, p),
                       fmt::format(R"("name":"{}","unit":"{}","startValue":0,"endValue":{})",
                                   metric.name, is_duration(metric.id) ? "nanoseconds" : "none",
                                   figure_of(metric))));
        CHECK(contains(page.str(),
                       fmt::format(R"("label":"{}","key":"{}")", metric.label, metric.key)));
    }
    CHECK(contains(written(write_callgrind, p),
                   fmt::format("events:{}\nsummary:{}\n", keys, totals)));
}

TEST_CASE("diff and its gate compare the chosen metric and no other") {
    const Profile before = with_every_metric();
    for (const MetricRow& metric : selectable_metrics) {
        CAPTURE(metric.name);
        Profile after = before;
        after.total[metric.id] *= 2;
        CHECK(contains(usual_diff({before, after, metric.id}),
                       fmt::format("Total {} {} → {}", metric.name,
                                   format_amount(before.total[metric.id], metric.id),
                                   format_amount(after.total[metric.id], metric.id))));
        for (const MetricRow& gated : selectable_metrics) {
            CHECK(gate({before, after, gated.id}, 1).passed == (gated.id != metric.id));
        }
        after.measured.metrics.set(metric.id, false);
        CHECK_THROWS_WITH(usual_diff({before, after, metric.id}),
                          doctest::Contains(std::string(metric.figures).c_str()));
    }
}

TEST_CASE("a merge sums every metric, and validation checks every metric") {
    const Profile sum = test::merge({with_every_metric(1), with_every_metric(2)});
    CHECK(sum.total == with_every_metric(3).total);
    CHECK_NOTHROW(validate(sum));
    for (const MetricRow& metric : metrics) {
        CAPTURE(metric.name);
        CHECK(sum.measured.has(metric.id));
        Profile broken = sum;
        ++broken.sites[0].self[metric.id];
        CHECK_THROWS(validate(broken));
    }
}

TEST_CASE("a merge drops a metric that one run has beyond its mode and another lacks") {
    Profile plain = with_every_metric();
    plain.mode = Mode::calls;
    const Profile richer = plain;
    plain.measured = profile::measured_in(plain.mode);
    for (const Profile& sum : {test::merge({plain, richer}), test::merge({richer, plain})}) {
        CHECK_NOTHROW(validate(sum));
        CHECK_FALSE(sum.warnings.empty());
        for (const MetricRow& metric : metrics) {
            CAPTURE(metric.name);
            const bool is_shared = plain.measured.has(metric.id);
            CHECK(sum.measured.has(metric.id) == is_shared);
            CHECK(sum.total[metric.id] == (is_shared ? 2 * figure_of(metric) : 0));
        }
    }
}

} // namespace
} // namespace opscope::reports::testing
