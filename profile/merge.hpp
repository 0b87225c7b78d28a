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

    /// Throws `std::runtime_error` if there are no parts, or they measured nothing in common.
    Profile finish() &&;

private:
    /// The parts of one mode and clock.
    struct Group {
        Profile first; ///< Most reads have one part, which needs no index.
        std::optional<Builder> sum;
    };

    std::map<std::pair<Mode, std::string>, Group> groups_;
};

Profile merge(std::vector<Profile> parts);

} // namespace opscope::profile
