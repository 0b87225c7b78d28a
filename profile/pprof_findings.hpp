// What the lines around a run's records say of it, and how the user is told.
#pragma once

#include "profile/reading.hpp"

namespace opscope::profile::pprof {

/// The lines of one kind.
struct Lines {
    std::uint64_t count = 0;
    std::uint64_t first = 0;

    void add(std::uint64_t line) { first = count++ == 0 ? line : std::min(first, line); }
};

struct Findings {
    std::string command;
    Lines skipped; ///< The program's own output.
    Lines broken;
    Lines wrapped;
    bool headless = false;
    bool ended = false; ///< By `END_OF_RUNLOOP` or the closing message.
    bool cut = false;   ///< Inside its compression or encoding.
    bool canonical = false;

    /// Fills in the profile's header and warnings.
    void describe(Builder& builder, const Reading& reading) const;
};

} // namespace opscope::profile::pprof
