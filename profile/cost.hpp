// A cost, which has a value for each metric, and the record of which figures a profile measured.
#pragma once

#include "emitters/metrics.hpp"

#include <algorithm>
#include <bitset>
#include <initializer_list>

namespace opscope::profile {

/// A metric that the profile did not measure is 0 here: `Measured` tells the two apart.
class Cost {
public:
    Cost() = default;
    /// From the three figures that each cost in a version 1 file has.
    Cost(std::uint64_t ops, std::uint64_t ns, std::uint64_t samples = 0) {
        (*this)[Metric::ops] = ops;
        (*this)[Metric::time] = ns;
        (*this)[Metric::samples] = samples;
    }

    std::uint64_t& operator[](Metric metric) { return values_[position_of(metric)]; }
    std::uint64_t operator[](Metric metric) const { return values_[position_of(metric)]; }

    Cost& operator+=(const Cost& other) {
        for (std::size_t i = 0; i < values_.size(); ++i) {
            values_[i] += other.values_[i];
        }
        return *this;
    }

    Cost& operator-=(const Cost& other) {
        for (std::size_t i = 0; i < values_.size(); ++i) {
            values_[i] -= other.values_[i];
        }
        return *this;
    }

    /// Whether no value is greater than the same one of `whole`.
    [[nodiscard]] bool within(const Cost& whole) const {
        bool fits = true;
        for (std::size_t i = 0; i < values_.size(); ++i) {
            fits = fits && values_[i] <= whole.values_[i];
        }
        return fits;
    }

    /// Each value is cut down, or raised, to the same one of `bound`.
    [[nodiscard]] Cost at_most(Cost bound) const {
        std::ranges::transform(values_, bound.values_, bound.values_.begin(), std::ranges::min);
        return bound;
    }
    [[nodiscard]] Cost at_least(Cost bound) const {
        std::ranges::transform(values_, bound.values_, bound.values_.begin(), std::ranges::max);
        return bound;
    }

    /// The time that was neither a wait nor a collection.
    [[nodiscard]] std::uint64_t plain_time() const {
        const Cost& cost = *this;
        return cost[Metric::time] -
               std::min(cost[Metric::time], cost[Metric::wait] + cost[Metric::gc]);
    }

    bool operator==(const Cost&) const = default;

private:
    std::array<std::uint64_t, metrics.size()> values_{};
};

class MetricSet {
public:
    MetricSet() = default;
    MetricSet(std::initializer_list<Metric> members) {
        for (const Metric metric : members) {
            set(metric);
        }
    }

    void set(Metric metric, bool is_member = true) { bits_[position_of(metric)] = is_member; }
    [[nodiscard]] bool contains(Metric metric) const { return bits_[position_of(metric)]; }

    MetricSet& operator|=(const MetricSet& other) {
        bits_ |= other.bits_;
        return *this;
    }

private:
    std::bitset<metrics.size()> bits_;
};

struct Measured {
    MetricSet metrics{};  ///< With `Metric::ops` come hits, pairs and escapes.
    bool calls = false;   ///< Call counts.
    bool op_time = false; ///< The clock was read for sites, and not only for functions.
    bool natives = false; ///< Their names, and all else that is known of a function but its ops.

    [[nodiscard]] bool has(Metric metric) const { return metrics.contains(metric); }

    /// Whether sites have it too, and so lines and opcodes.
    [[nodiscard]] bool sites_have(Metric metric) const {
        return has(metric) && (op_time || !row_of(metric).uses_clock);
    }

    Measured& operator|=(const Measured& other) {
        metrics |= other.metrics;
        calls = calls || other.calls;
        op_time = op_time || other.op_time;
        return *this;
    }
};

/// What every run of this mode has. A reader adds any other metric whose records it finds.
inline Measured measured_in(Mode mode) {
    Measured measured{.calls = counts_calls(mode),
                      .op_time = measures_time(mode) && mode != Mode::calls};
    measured.metrics.set(Metric::time, measures_time(mode));
    measured.metrics.set(Metric::ops, counts_ops(mode));
    measured.metrics.set(Metric::samples, takes_samples(mode));
    return measured;
}

} // namespace opscope::profile
