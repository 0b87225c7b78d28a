// What to record and where to put it: from an option string, the environment and the defaults.
#pragma once

#include "emitters/mode.hpp"

#include <string>

namespace opscope {

enum class Format : std::uint8_t { pprof, none, totals, trace };
enum class ClockKind : std::uint8_t { wall, cpu };

std::string_view name_of(Format format);
std::string_view name_of(ClockKind clock);

/// The defaults that depend on who is asking.
struct Defaults {
    Format format = Format::pprof;
    Mode totals_mode = Mode::mixed;
};

struct Settings {
    Mode mode = Mode::timed;
    Format format = Format::pprof;
    ClockKind clock = ClockKind::wall;
    std::string output; ///< A path, `stdout`, `stderr`, or empty for the default name.
    std::uint32_t rate = 1000;
    bool annotations = false;
    bool canonical = false;
    bool sources = true;
    bool paused = false;
    bool children = true;
    bool quiet = false;
    std::string run; ///< From `opscope run`: the first process's pid, a colon, a unique word.

    /// `options` is like `format=totals,mode=count,output=a.out`; a backslash makes the next
    /// character plain. Each key has a variable, `OPSCOPE_KEY` or one of Parrot's, which it
    /// beats. Throws `std::invalid_argument` with a message that names the setting and the mend.
    static Settings resolve(std::string_view options, const Defaults& defaults = {});

    bool writes_to_stream() const { return output == "stdout" || output == "stderr"; }

    /// The file that process `pid` writes when no output is given.
    std::string default_output(long pid) const;
};

} // namespace opscope
