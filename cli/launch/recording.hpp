// One `opscope run` from start to end: runs the program, once or twice.
#pragma once

#include "cli/launch/child.hpp"
#include "cli/launch/collector.hpp"

namespace opscope::cli {

/// Under a hook, counting would distort the samples, so mode `mixed` takes a run for each.
bool takes_two_runs(const Program& program, const Settings& settings);

class Recording {
public:
    Recording(Program program, Settings settings, OutputChoices choices);

    /// Throws only if the program could not be started.
    Ending run();

    /// As `Collector::finish`.
    std::vector<std::string> finish(const Ending& ending) { return collector_.finish(ending); }

private:
    Ending run_twice();
    Ending run_once(Variables variables, int input);

    Program program_;
    Settings settings_;
    bool runs_twice_;
    Collector collector_;
};

} // namespace opscope::cli
