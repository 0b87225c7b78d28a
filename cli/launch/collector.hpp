// Tells the processes of an `opscope run` where to write, and gathers their profiles afterwards.
#pragma once

#include "cli/launch/child.hpp"
#include "cli/launch/program.hpp"
#include "cli/launch/run_files.hpp"
#include "runcore/session/settings.hpp"

#include <list>
#include <optional>

namespace opscope::cli {

/// What the user asked of the output, beyond the recorder's settings.
struct OutputChoices {
    bool append = false;
    bool is_explicit = false; ///< The user said what to record or where.
};

class Collector {
public:
    /// `program` must outlive this.
    Collector(const Program& program, Settings settings, OutputChoices choices, bool runs_twice);

    /// Warns if the output is a stream, and the program is no interpreter that would write to it.
    void warn_if_stream_is_unused() const;

    /// Reserves the file for the program, which is about to start as `pid`, and returns the
    /// variables that send its profile there.
    Variables prepare(pid_t pid);

    /// Puts the profile in its place and, unless told to be quiet, sums it up on stderr.
    /// Returns the files that hold it.
    std::vector<std::string> finish(const Ending& ending);

private:
    [[nodiscard]] bool writes_files() const;

    void choose_output(pid_t pid);
    void refuse_to_overwrite_input() const;
    void join(const std::vector<std::string>& parts) const;
    [[nodiscard]] std::vector<std::string> gather_files() const;
    void mark_if_killed(const Ending& ending, const std::string& path) const;
    [[nodiscard]] bool explain_damage(const Ending& ending) const;
    [[nodiscard]] bool mention_builtin_profilers() const;
    void warn_of_no_profile() const;

    const Program& program_;
    Settings settings_;
    OutputChoices choices_;
    bool joins_files_ = false; ///< The program writes parts, which are then added to the output.
    std::string run_id_;
    std::string output_;
    /// Keeps other runs off the output until the parts are added.
    std::optional<RunFiles> reserved_output_;
    std::list<RunFiles> files_; ///< One for each time that the program runs.
    std::map<const Launcher*, std::unique_ptr<BuiltinProfiler>> builtin_profilers_;
};

} // namespace opscope::cli
