// What to record and where to put it: from an option string, the environment and the defaults.
#pragma once

#include "emitters/mode.hpp"

#include <string>

namespace opscope {

enum class Format : std::uint8_t { pprof, none, totals, trace };
enum class ClockKind : std::uint8_t { wall, cpu };
/// How the user wants ops to be seen. `automatic` is the wrapper where it works, else the hook.
enum class MethodChoice : std::uint8_t { automatic, wrapper, hook };

inline constexpr std::array<std::string_view, 4> format_names{"pprof", "none", "totals", "trace"};
inline constexpr std::array<std::string_view, 2> clock_names{"wall", "cpu"};
inline constexpr std::array<std::string_view, 3> method_choice_names{"auto", "wrapper", "hook"};

std::string_view name_of(Format format);
std::string_view name_of(ClockKind clock);

/// Who named the output, which decides whose file it may replace.
enum class OutputOwner : std::uint8_t {
    user,             ///< A flag, an option or our variable named it, or nothing did.
    parrots_profiler, ///< This process is a `parrot -R profiling`, and the name is Parrot's.
    borrower,         ///< Parrot's variable named it, but this is no `parrot -R profiling`.
};

/// The defaults that depend on who is asking.
struct Defaults {
    Format format = Format::pprof;
    Mode totals_mode = Mode::mixed;
};

struct Settings {
    Mode mode = Mode::timed;
    Format format = Format::pprof;
    ClockKind clock = ClockKind::wall;
    MethodChoice method = MethodChoice::automatic;
    std::string output; ///< A path, `stdout`, `stderr`, or empty for the default name.
    OutputOwner owner = OutputOwner::user;
    std::uint32_t rate = 1000;
    bool annotations = false;
    bool canonical = false;
    bool sources = true;
    bool paused = false;
    bool children = true;
    bool quiet = false;
    std::string run;     ///< From `opscope run`: the first process's pid, a colon, a unique word.
    std::string options; ///< What `resolve` was given.
    bool is_pprof_by_default = false; ///< No one asked for a format.

    bool operator==(const Settings&) const = default;

    /// `options` is like `format=totals,mode=count,output=a.out`; a backslash makes the next
    /// character plain. Each key has a variable, `OPSCOPE_KEY` or one of Parrot's, which it
    /// beats. Throws `std::invalid_argument` with a message that names the setting and its values.
    static Settings resolve(std::string_view options, const Defaults& defaults = {});

    /// For a Parrot that asked for its profiling runcore. A `part_of_a_run` is one that a program
    /// under `opscope run` started: that program expects Parrot's file, whatever the run's flags.
    static Settings for_parrots_profiler(bool part_of_a_run);

    /// Whether these would be the same with `later` options added, which a region has come with.
    bool agree_with(std::string_view later) const;

    bool writes_to_stream() const { return output == "stdout" || output == "stderr"; }

    /// The file that process `pid` writes when no output is given.
    std::string default_output(long pid) const;
};

} // namespace opscope
