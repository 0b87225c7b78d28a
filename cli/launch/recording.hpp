// One `opscope run` from start to end: runs the program, once or twice, and gathers its profiles.
#pragma once

#include "cli/launch/child.hpp"
#include "cli/launch/parrot_profiles.hpp"
#include "cli/launch/program.hpp"
#include "cli/launch/run_files.hpp"
#include "runcore/session/settings.hpp"

#include <list>
#include <optional>

namespace opscope::cli {

class Recording {
public:
    Recording(Program program, Settings settings, bool append);

    /// Throws only if the program could not be started.
    Ending run();

    /// Puts the profile in its place and, unless told to be quiet, sums it up on stderr.
    /// Returns the files that hold it.
    std::vector<std::string> finish(const Ending& ending);

private:
    [[nodiscard]] bool runs_twice() const;
    [[nodiscard]] bool writes_files() const;
    [[nodiscard]] bool joins_files() const { return writes_files() && (append_ || runs_twice()); }

    Ending run_twice();
    Ending run_once(Variables variables, int input);
    void choose_output(pid_t pid);
    void refuse_to_overwrite_input() const;
    void join(const std::vector<std::string>& parts) const;
    [[nodiscard]] std::vector<const RunFiles*> all_files() const;
    [[nodiscard]] std::vector<std::string> gather_files() const;
    void mark_if_killed(const Ending& ending, const std::string& path) const;
    [[nodiscard]] bool explain_damage(const Ending& ending) const;
    void warn_of_no_profile() const;

    Program program_;
    Settings settings_;
    bool append_;
    std::string output_;
    std::optional<RunFiles> files_;
    std::list<RunFiles> scratch_; ///< One for each run whose files are to be joined.
    std::string unique_;
    ParrotProfiles parrot_profiles_;
};

} // namespace opscope::cli
