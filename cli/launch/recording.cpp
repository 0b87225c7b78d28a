#include "cli/launch/recording.hpp"

#include "cli/command.hpp"
#include "cli/launch/repeated_input.hpp"

#include <fmt/format.h>

#include <iostream>

namespace opscope::cli {

bool takes_two_runs(const Program& program, const Settings& settings) {
    if (settings.mode != Mode::mixed || program.launcher == nullptr ||
        program.launcher->needs_hook == nullptr) {
        return false;
    }
    return settings.method == MethodChoice::automatic
               ? program.launcher->needs_hook(program.interpreter)
               : settings.method == MethodChoice::hook;
}

Recording::Recording(Program program, Settings settings, OutputChoices choices)
    : program_(std::move(program)), settings_(std::move(settings)),
      runs_twice_(takes_two_runs(program_, settings_)),
      collector_(program_, settings_, choices, runs_twice_) {}

Ending Recording::run() {
    collector_.warn_if_stream_is_unused();
    if (settings_.method == MethodChoice::hook && program_.launcher != nullptr &&
        program_.launcher->needs_hook == nullptr) {
        warn(fmt::format("{} has no hook, so it runs under the wrapper: method hook applies only "
                         "to the other languages that it starts",
                         program_.launcher->language.title));
    }
    return runs_twice_ ? run_twice() : run_once({}, STDIN_FILENO);
}

Ending Recording::run_twice() {
    const auto announce = [this](const std::string& text) {
        std::cerr << (settings_.quiet ? "" : "opscope: " + text + '\n');
    };
    RepeatedInput input;
    announce(fmt::format(
        "under {}'s hook, mode mixed runs the program twice, with all its output and side "
        "effects. Run 1 counts.",
        program_.launcher->language.title));
    const Ending first = run_once({{"OPSCOPE_MODE", "count"}}, input.first());
    if (first.interrupted) {
        warn("the program was stopped, so there is no second run, and the profile has no times");
        return first;
    }
    announce("run 2 samples.");
    const Ending second = run_once({{"OPSCOPE_MODE", "sample"}}, input.second());
    if (!second.interrupted && second.status != first.status) {
        warn(fmt::format("run 1 ended with status {} and run 2 with {}, so the counts and the "
                         "times may be of different work",
                         first.status, second.status));
    }
    return second.interrupted || first.status == 0 ? second : first;
}

Ending Recording::run_once(Variables variables, int input) {
    Child child(program_.launch, input);
    variables.merge(collector_.prepare(child.pid()));
    return child.run(variables);
}

} // namespace opscope::cli
