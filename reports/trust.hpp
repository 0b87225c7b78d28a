// Says what a profile measured, and how far its figures can be trusted.
#pragma once

#include "profile/profile.hpp"

#include <string>
#include <vector>

namespace opscope::reports {

/// A figure from N samples is uncertain by about 1/sqrt(N): a third, at this many.
inline constexpr std::uint64_t enough_samples_for_a_figure = 10;
inline constexpr std::uint64_t enough_samples_for_a_run = 20;

bool too_short_to_sample(const profile::Profile& profile);

/// What a report ranks by, if the user did not choose: time, unless there is none worth ranking by
/// and there are op counts.
Metric metric_of(const profile::Profile& profile);

/// As `metric_of`, for sites, lines and opcodes.
Metric site_metric_of(const profile::Profile& profile);

/// The other metrics that are worth showing in a report that ranks by `chosen`. One that does not
/// rank by the clock leaves out all that comes from it.
std::vector<Metric> metrics_beside(const profile::Profile& profile, Metric chosen);

/// False for a part of time that is too small to be worth a column, or that is all of the time.
bool is_notable(const profile::Profile& profile, Metric metric);

/// How many samples a time rests on.
double samples_behind(const profile::Cost& cost, Metric metric);

/// For an error: "is of count mode, which has no times", and "with -m sample".
std::string lack_of(const profile::Profile& profile, Metric metric);
std::string how_to_record(Metric metric);

/// Whether this figure of `cost` is a time that rests on too few samples.
bool is_rough(const profile::Profile& profile, const profile::Cost& cost, Metric metric);

/// Whether it is a time that no sample fell in, which is not the same as none.
bool is_unsampled(const profile::Profile& profile, const profile::Cost& cost, Metric metric);

/// The metric's name, but for time that of the profile's clock: `wall` or `cpu`.
std::string kind_of(const profile::Profile& profile, Metric metric);

/// A sentence or two on what this mode's figures mean.
std::string mode_advice(const profile::Profile& profile);

/// A sentence for a profile whose functions have all been collapsed; empty for any other.
std::string why_nothing_is_left(const profile::Profile& profile);

/// A sentence for each thing about this run that a reader must know. Often there is none.
std::vector<std::string> caveats(const profile::Profile& profile);

} // namespace opscope::reports
