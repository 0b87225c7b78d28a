// Works out what changed between two profiles: the rows of `diff`, and the total that it gates.
#pragma once

#include "reports/filter.hpp"
#include "reports/lines.hpp"

namespace opscope::reports {

/// What the user wants compared.
struct Question {
    const Profile& before;
    const Profile& after;
    Metric metric;
    bool inclusive = false; ///< A function's cost includes that of its callees.
    Filter filter{};

    /// Whether lines and ops can be compared, and not only functions.
    [[nodiscard]] bool sites_have_metric() const {
        return before.measured.sites_have(metric) && after.measured.sites_have(metric);
    }
};

struct Change {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
    bool is_rough = false; ///< Both figures rest on few samples.
    bool is_noise = false; ///< Chance in sampling could well have made a change of this size.
    /// The figure is 0 only because no sample fell there, though the code may have run.
    bool is_unsampled_before = false;
    bool is_unsampled_after = false;
    /// Where to find what changed: in the new profile, unless it is gone.
    bool is_gone = false;
    Index item = 0; ///< A function, an op or a pair.
    Line line{};    ///< For a line.

    [[nodiscard]] bool grew() const { return after > before; }
    [[nodiscard]] std::uint64_t size() const { return grew() ? after - before : before - after; }
};

enum class Subject : std::uint8_t { function, line, op, pair };

/// The rows whose cost differs, the greatest change first. Throws `std::runtime_error` if a profile
/// did not measure them.
std::vector<Change> changes(const Question& question, Subject subject);

/// Of all that the filter keeps.
Change total_change(const Question& question, Subject subject);

/// Whether `total_change` leaves anything out.
bool is_narrowed(const Question& question);

/// Throws `std::runtime_error` if either profile did not measure the metric.
void require_metric(const Question& question);

} // namespace opscope::reports
