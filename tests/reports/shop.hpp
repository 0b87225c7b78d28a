// A small profile with round figures, and ways to pick a report apart.
#pragma once

#include "reports/lines.hpp"
#include "reports/text.hpp"
#include "reports/views/diff.hpp"

#include <iterator>
#include <sstream>

namespace opscope::reports::testing {

inline constexpr Index top = 0;
inline constexpr Index total = 1;
inline constexpr Index price = 2;

/// `main` calls `Shop::total` once, and that calls `Shop::price` 100 times. `Shop::idle` never
/// runs. 10 ms in all: 1, 3 and 6 of self time.
inline Profile shop() {
    Profile p;
    p.command = "perl shop.pl";
    p.measured = {.metrics = {Metric::time, Metric::ops}, .calls = true, .op_time = true};
    p.total = {602, 10'000'000};
    p.files = {
        {"shop.pl", "sub price {\n\t$a * $b;\n}\nsub total {\n\t$t += price();\n}\ntotal();\n"}};
    p.ops = {"entersub", "add", "multiply", "padsv"};
    p.functions = {{"main", 0, 0, 1, {2, 1'000'000}, {602, 10'000'000}},
                   {"Shop::total", 0, 4, 1, {400, 3'000'000}, {600, 9'000'000}},
                   {"Shop::price", 0, 1, 100, {200, 6'000'000}, {200, 6'000'000}},
                   {"Shop::idle", 0, 8, 0, {}, {}}};
    p.sites = {{top, 0, 0, 0, 0, 7, {2, 1'000'000}},
               {total, 0, 0, 0, 0, 5, {100, 1'000'000}},
               {total, 0, 1, 0, 1, 5, {300, 2'000'000}},
               {price, 0, 3, 0, 0, 2, {100, 500'000}},
               {price, 0, 2, 0, 1, 2, {100, 5'500'000}, 25}};
    p.calls = {{no_index, top, 0, 0, 1, {602, 10'000'000}},
               {top, total, 7, 0, 1, {600, 9'000'000}},
               {total, price, 5, 0, 60, {120, 4'000'000}},
               {total, price, 5, 1, 40, {80, 2'000'000}}};
    p.tree = {{no_index, top, 1, {2, 1'000'000}},
              {0, total, 1, {400, 3'000'000}},
              {1, price, 100, {200, 6'000'000}}};
    p.pairs = {{3, 2, 100}, {1, 1, 150, 30}};
    p.threads = {{77, 0, "", p.total, {}}};
    return p;
}

/// The shop as mixed mode would see it, with a sample for each `ns_per_sample`.
inline Profile sampled_shop(std::uint64_t ns_per_sample) {
    Profile p = shop();
    p.mode = Mode::mixed;
    p.measured.metrics.set(Metric::samples);
    const auto sample = [&](Cost& cost) {
        cost[Metric::samples] = cost[Metric::time] / ns_per_sample;
    };
    sample(p.total);
    for (profile::Function& function : p.functions) {
        sample(function.self);
        sample(function.inclusive);
    }
    for (profile::Site& site : p.sites) {
        sample(site.self);
    }
    return p;
}

using Rows = std::vector<std::string>;

/// The lines of a report, with single spaces between their words.
inline Rows rows(const std::string& report) {
    Rows lines;
    for (const std::string_view line : split_lines(report)) {
        std::istringstream stream{std::string(line)};
        lines.push_back(joined(Rows(std::istream_iterator<std::string>(stream), {}), " "));
    }
    return lines;
}

inline std::string squeezed(const std::string& report) {
    return joined(rows(report), "\n");
}

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

inline std::string usual_diff(const Question& question) {
    return diff(question, usual_subjects(question));
}

} // namespace opscope::reports::testing
