#include "cli/launch/recording.hpp"

#include "cli/command.hpp"
#include "cli/launch/append.hpp"
#include "cli/launch/closing.hpp"
#include "cli/launch/replay.hpp"
#include "emitters/io/status_page.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

namespace opscope::cli {

namespace fs = std::filesystem;

Recording::Recording(Program program, Settings settings, bool append)
    : program_(std::move(program)), settings_(std::move(settings)), append_(append),
      unique_(fmt::format("{:x}-{:x}", getpid(),
                          std::chrono::system_clock::now().time_since_epoch().count())) {
    // Opened by name, a redirected stream would be a file with an offset of its own.
    if (settings_.output == "/dev/stdout" || settings_.output == "/dev/stderr") {
        settings_.output = fs::path(settings_.output).filename();
    }
    if (append_ && (settings_.format != Format::totals || is_stream(settings_.output))) {
        throw UsageError("--append adds to a file of totals: use it with -f totals and -o FILE");
    }
}

bool Recording::runs_twice() const {
    return settings_.mode == Mode::mixed && program_.host != nullptr &&
           program_.host->kind == Host::Kind::hook;
}

bool Recording::writes_files() const {
    return settings_.format != Format::none && !is_stream(settings_.output);
}

Ending Recording::run() {
    if (program_.host == nullptr && settings_.format != Format::none && !writes_files()) {
        warn(fmt::format("only the program's own process writes to {}, and {} is no interpreter "
                         "that opscope knows: any that it starts write files with default names, "
                         "except for a parrot -R profiling",
                         settings_.output, program_.file));
    }
    return runs_twice() ? run_twice() : run_once({}, STDIN_FILENO);
}

Ending Recording::run_twice() {
    const auto announce = [this](const std::string& text) {
        std::cerr << (settings_.quiet ? "" : "opscope: " + text + '\n');
    };
    InputReplay input;
    announce(fmt::format("on {}, mode mixed runs the program twice, with all its output and side "
                         "effects. Run 1 counts.",
                         program_.host->name));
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
    if (output_.empty()) {
        choose_output(child.pid());
    }
    std::string output = output_;
    if (joins_files()) {
        const std::string name = fmt::format("{}.part{}", output_, child.pid());
        output = scratch_.emplace_back(name, child.pid()).path();
    }
    // Absolute, since the program may change folder before it starts a child.
    variables["OPSCOPE_OUTPUT"] =
        settings_.writes_to_stream() ? output : fs::absolute(output).string();
    variables["OPSCOPE_FORMAT"] = name_of(settings_.format);
    variables["OPSCOPE_RUN"] = fmt::format("{}:{}", child.pid(), unique_);
    variables["OPSCOPE_PARROT_LIST"] = parrot_profiles_.list_path();
    return child.run(variables);
}

void Recording::choose_output(pid_t pid) {
    output_ = !settings_.output.empty() ? settings_.output
              : append_                 ? "opscope.out"
                                        : settings_.default_output(pid);
    if (append_) {
        check_appendable(output_);
    } else if (writes_files()) {
        refuse_to_overwrite_input();
        output_ = files_.emplace(output_, pid).path();
    } else if (settings_.format != Format::none && !settings_.writes_to_stream()) {
        checked(access(output_.c_str(), W_OK), "cannot write " + output_);
    }
}

void Recording::refuse_to_overwrite_input() const {
    const auto is_output = [this](const std::string& word) {
        std::error_code missing;
        return fs::equivalent(word, output_, missing);
    };
    // A module that the program loads is named nowhere on its command line.
    const bool is_source = host_of_script(output_) != nullptr && is_output(output_);
    if (is_source || is_output(program_.file) ||
        std::ranges::any_of(program_.launch.argv, is_output) || is_output("/dev/stdin")) {
        throw std::runtime_error(
            fmt::format("the profile would replace {}, which is the program or its input: give -o "
                        "another name",
                        output_));
    }
}

void Recording::warn_of_no_profile() const {
    std::vector<std::string> names;
    for (const Host& host : hosts()) {
        names.push_back(host.name);
    }
    const std::string why =
        settings_.paused ? "recording was paused, and the program never started it"
        : program_.host != nullptr
            ? fmt::format("{} ran no code with the recorder loaded, or {} was removed or could not "
                          "be written",
                          program_.host->name, output_)
            : fmt::format("{} is no interpreter that opscope knows ({}), and started none with "
                          "our environment",
                          program_.file, reports::joined(names, ", "));
    warn("nothing was recorded: " + why);
}

void Recording::join(const std::vector<std::string>& parts) const {
    try {
        append_containers(output_, parts);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{}. This run's profile is left in {}", error.what(),
                                             reports::joined(parts, ", ")));
    }
}

std::vector<const RunFiles*> Recording::all_files() const {
    std::vector<const RunFiles*> all;
    for (const RunFiles& files : scratch_) {
        all.push_back(&files);
    }
    return joins_files() ? all : std::vector{&*files_};
}

// A helper of the program, such as Python's fork server, ends just after the program does. A daemon
// does not, so the wait is short.
std::vector<std::string> Recording::gather_files() const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    for (;; std::this_thread::sleep_for(10ms)) {
        std::vector<std::string> paths;
        for (const RunFiles* files : all_files()) {
            std::ranges::move(files->written(unique_), std::back_inserter(paths));
        }
        if (std::ranges::none_of(paths, is_being_recorded) ||
            std::chrono::steady_clock::now() > deadline) {
            return paths;
        }
    }
}

// An interpreter's own file shows that it was killed. No file shows that of a shell or of `make`.
void Recording::mark_if_killed(const Ending& ending, const std::string& path) const {
    const auto status = ending.signal == 0 ? std::nullopt : read_status(path.c_str());
    if (status && (program_.host == nullptr || status->ending != container::Ending::unknown)) {
        write_loss(path.c_str(), container::Loss::run_killed);
    }
}

/// Returns whether there was any.
bool Recording::explain_damage(const Ending& ending) const {
    const RunFiles& files = *all_files().back();
    const bool truncated = files.was_truncated();
    if (truncated) {
        warn(fmt::format("{} was truncated while the program ran, so what it held is lost",
                         files.path()));
    }
    if (ending.signal == SIGBUS && (truncated || files.is_disk_full())) {
        warn(fmt::format("{}, which raises SIGBUS in a program that blocks or handles that signal "
                         "itself: this is likely to be what ended the program",
                         truncated ? "the profile was truncated" : "the profile's disk is full"));
    }
    return truncated;
}

std::vector<std::string> Recording::finish(const Ending& ending) {
    std::cerr << (settings_.quiet ? "" : parrot_profiles_.remark(output_));
    if (!writes_files()) {
        return {};
    }
    std::vector<std::string> paths = gather_files();
    const bool is_explained = explain_damage(ending);
    const auto stays_apart = [this](const std::string& path) {
        const bool is_running = joins_files() && is_being_recorded(path);
        if (is_running) {
            warn(fmt::format("a child is still writing {}, so it stays a file apart", path));
        }
        return is_running;
    };
    const bool any_running = std::erase_if(paths, stays_apart) > 0;
    if (paths.empty()) {
        if (!any_running && !is_explained && !parrot_profiles_.any()) {
            warn_of_no_profile();
        }
        return {};
    }
    mark_if_killed(ending, paths.front());
    if (joins_files()) {
        join(paths);
    }
    std::vector<std::string> kept = joins_files() ? std::vector{output_} : paths;
    if (!settings_.quiet) {
        print_closing(paths, kept, settings_.format);
    }
    if (joins_files()) {
        std::ranges::for_each(paths, [](const std::string& path) { unlink(path.c_str()); });
    }
    return kept;
}

} // namespace opscope::cli
