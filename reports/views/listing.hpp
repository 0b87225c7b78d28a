// Gathers all that a profile knows about each line of each file.
#pragma once

#include "reports/calls.hpp"

#include <map>

namespace opscope::reports {

struct ListedLine {
    std::uint64_t hits = 0;
    Cost self;
    std::vector<Index> definitions; ///< The functions that start here.
    std::vector<Index> sites;
    std::vector<LineCall> calls;
};

struct Listing {
    Index file = 0;
    Cost self;
    std::map<std::uint32_t, ListedLine> lines;
};

/// A listing for each file in which a kept function ran. A profile without sites has each
/// function's cost and calls on its first line.
std::vector<Listing> listings(const Profile& profile, const Kept& kept);

} // namespace opscope::reports
