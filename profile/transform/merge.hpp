// Sums profiles.
#pragma once

#include "profile/builder.hpp"

#include <optional>

namespace opscope::profile {

/// Its memory grows with the distinct code in the parts, not with their number.
///
/// `count` runs and `sample` runs together make a `mixed` profile. Other parts of differing modes
/// or clocks keep what they all measured, with a warning.
class Merger {
public:
    void add(Profile part);

    /// The note `start_time` for the parts that follow, if they have none; empty for no note.
    void assume_start_time(std::string nanoseconds) { assumed_start_ = std::move(nanoseconds); }

    /// Throws `std::runtime_error` if there are no parts, or they measured nothing in common.
    Profile finish() &&;

private:
    /// The parts of one mode and clock.
    struct Group {
        Profile first; ///< Most reads have one part, which needs no index.
        std::optional<Builder> sum;
    };

    std::map<std::pair<Mode, std::string>, Group> groups_;
    std::string assumed_start_;
};

/// When the earliest run began, in nanoseconds since the epoch; 0 if that is unknown.
std::int64_t start_time(const Profile& profile);

} // namespace opscope::profile
