// The table of metrics: the kinds of cost that a profile can hold. Merging, validation, the reports
// and the exports loop over it. docs/extending.md says how to add a row.
#pragma once

#include "emitters/mode.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace opscope {

/// A row's position in `metrics`. No file stores it.
enum class Metric : std::uint8_t { time, ops, cpu, wait, gc, samples };

struct MetricRow {
    enum class Unit : std::uint8_t { count, nanoseconds };

    /// Keys of `report --json`, which never change once released.
    struct JsonKeys {
        std::string_view total;
        std::string_view self;
        std::string_view inclusive{}; ///< Empty to leave the inclusive cost out.
    };

    Metric id;
    std::string_view name;        ///< For `--metric`, column titles and sentences.
    std::string_view label;       ///< The name as the HTML page shows it.
    std::string_view key;         ///< One word: Callgrind's event, and the page's field.
    std::string_view description; ///< Callgrind's long name for the event.
    Unit unit;
    std::string_view noun{};  ///< For a count, what is counted: "1 op".
    std::string_view figures; ///< Completes "this profile has no ...".
    Mode best_mode;           ///< What to suggest to a user whose profile lacks it.
    /// What else it takes, to complete "record with -m MODE".
    std::string_view condition{};
    /// It comes from the run's clock. So it compares only within one mode and clock, is uncertain
    /// where samples are few, and is known for sites only if their time is.
    bool uses_clock;
    /// A report can rank by it. False for a figure that only qualifies the others.
    bool selectable = true;
    /// It is a part of `Metric::time`, and gets a column only where it is a notable one.
    bool is_part_of_time = false;
    JsonKeys json;
};

inline constexpr std::array metrics{
    MetricRow{.id = Metric::time,
              .name = "time",
              .label = "Time",
              .key = "ns",
              .description = "Time in nanoseconds",
              .unit = MetricRow::Unit::nanoseconds,
              .figures = "times",
              .best_mode = Mode::sample,
              .uses_clock = true,
              .json = {.total = "total_ns", .self = "self_ns", .inclusive = "inclusive_ns"}},
    MetricRow{.id = Metric::ops,
              .name = "ops",
              .label = "Ops",
              .key = "ops",
              .description = "Ops executed",
              .unit = MetricRow::Unit::count,
              .noun = "op",
              .figures = "op counts",
              .best_mode = Mode::count,
              .uses_clock = false,
              .json = {.total = "ops", .self = "ops"}},
    MetricRow{.id = Metric::cpu,
              .name = "cpu",
              .label = "Running",
              .key = "cpu",
              .description = "Nanoseconds spent running",
              .unit = MetricRow::Unit::nanoseconds,
              .figures = "running times",
              .best_mode = Mode::mixed,
              .condition = ", or with --clock cpu",
              .uses_clock = true,
              .is_part_of_time = true,
              .json = {.total = "cpu_ns", .self = "cpu_ns"}},
    MetricRow{.id = Metric::wait,
              .name = "wait",
              .label = "Waiting",
              .key = "wait",
              .description = "Nanoseconds spent waiting",
              .unit = MetricRow::Unit::nanoseconds,
              .figures = "waiting times",
              .best_mode = Mode::mixed,
              .condition = " and the wall clock",
              .uses_clock = true,
              .is_part_of_time = true,
              .json = {.total = "wait_ns", .self = "wait_ns"}},
    MetricRow{.id = Metric::gc,
              .name = "gc",
              .label = "GC",
              .key = "gc",
              .description = "Nanoseconds spent collecting garbage",
              .unit = MetricRow::Unit::nanoseconds,
              .figures = "times of garbage collection",
              .best_mode = Mode::mixed,
              .condition = " on a VM whose collector can be seen",
              .uses_clock = true,
              .is_part_of_time = true,
              .json = {.total = "gc_ns", .self = "gc_ns"}},
    MetricRow{.id = Metric::samples,
              .name = "samples",
              .label = "Samples",
              .key = "samples",
              .description = "Samples taken",
              .unit = MetricRow::Unit::count,
              .noun = "sample",
              .figures = "samples",
              .best_mode = Mode::sample,
              .uses_clock = true,
              .selectable = false,
              .json = {.total = "samples", .self = "samples"}},
};

/// The rows that a report can rank by.
inline constexpr auto selectable_metrics = [] {
    std::array<MetricRow, std::ranges::count(metrics, true, &MetricRow::selectable)> rows{};
    std::ranges::copy_if(metrics, rows.begin(), &MetricRow::selectable);
    return rows;
}();

constexpr std::size_t position_of(Metric metric) {
    return static_cast<std::size_t>(metric);
}

constexpr const MetricRow& row_of(Metric metric) {
    return metrics[position_of(metric)];
}

constexpr std::string_view name_of(Metric metric) {
    return row_of(metric).name;
}

constexpr bool is_duration(Metric metric) {
    return row_of(metric).unit == MetricRow::Unit::nanoseconds;
}

static_assert(
    [] {
        for (std::size_t i = 0; i < metrics.size(); ++i) {
            if (position_of(metrics[i].id) != i) {
                return false;
            }
        }
        return true;
    }(),
    "the rows of `metrics` are in the order of `Metric`");

} // namespace opscope
