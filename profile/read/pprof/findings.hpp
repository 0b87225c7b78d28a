// What the lines around a run's records say of it, and how the user is told.
#pragma once

#include "profile/read/pprof/records.hpp"
#include "profile/read/reading.hpp"

namespace opscope::profile::pprof {

/// The lines of one kind.
struct Lines {
    std::uint64_t count = 0;
    std::uint64_t first = 0;

    void add(std::uint64_t line) { first = count++ == 0 ? line : std::min(first, line); }
};

/// What the writer said of a run.
struct Notices {
    std::vector<std::string> warnings;
    bool incomplete = false;

    void add(const Notice& notice);
    /// Leaves `other` empty.
    void take_from(Notices& other);
};

struct Findings {
    std::string command;
    Notices notices;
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
