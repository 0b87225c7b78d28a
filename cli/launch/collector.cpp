#include "cli/launch/collector.hpp"

#include "cli/command.hpp"
#include "cli/launch/append.hpp"
#include "cli/launch/summary.hpp"
#include "emitters/io/file_lock.hpp"
#include "emitters/io/status_page.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

namespace opscope::cli {

namespace fs = std::filesystem;

Collector::Collector(const Program& program, Settings settings, OutputChoices choices,
                     bool runs_twice)
    : program_(program), settings_(std::move(settings)), choices_(choices),
      run_id_(fmt::format("{:x}-{:x}", getpid(),
                          std::chrono::system_clock::now().time_since_epoch().count())) {
    // Opened by name, a redirected stream would be a file with an offset of its own.
    if (settings_.output == "/dev/stdout" || settings_.output == "/dev/stderr") {
        settings_.output = fs::path(settings_.output).filename();
    }
    if (choices_.append && (settings_.format != Format::totals || is_stream(settings_.output))) {
        throw UsageError("--append adds to a file of totals: use it with -f totals and -o FILE");
    }
    joins_files_ = writes_files() && (choices_.append || runs_twice);
    for (const Launcher& launcher : launchers()) {
        if (launcher.builtin_profiler != nullptr) {
            builtin_profilers_[&launcher] = launcher.builtin_profiler();
        }
    }
}

bool Collector::writes_files() const {
    return settings_.format != Format::none && !is_stream(settings_.output);
}

void Collector::warn_if_stream_is_unused() const {
    if (program_.launcher != nullptr || settings_.format == Format::none || writes_files()) {
        return;
    }
    std::string exceptions;
    for (const auto& [launcher, profiler] : builtin_profilers_) {
        exceptions += (exceptions.empty() ? ", except for a " : " or a ") + profiler->command();
    }
    warn(fmt::format("only the program's own process writes to {}, and {} is no interpreter that "
                     "opscope knows: any that it starts write files with default names{}",
                     settings_.output, program_.file, exceptions));
}

Variables Collector::prepare(pid_t pid) {
    if (output_.empty()) {
        choose_output(pid);
    }
    std::string output = output_;
    if (joins_files_) {
        output = files_.emplace_back(fmt::format("{}.part{}", output_, pid), pid).path();
    }
    Variables variables;
    // Absolute, since the program may change folder before it starts a child.
    variables["OPSCOPE_OUTPUT"] =
        settings_.writes_to_stream() ? output : fs::absolute(output).string();
    variables["OPSCOPE_FORMAT"] = name_of(settings_.format);
    variables["OPSCOPE_RUN"] = fmt::format("{}:{}", pid, run_id_);
    for (const auto& [launcher, profiler] : builtin_profilers_) {
        variables.merge(profiler->variables(launcher == program_.launcher && choices_.is_explicit));
    }
    return variables;
}

void Collector::choose_output(pid_t pid) {
    output_ = !settings_.output.empty() ? settings_.output
              : choices_.append         ? default_append_output
                                        : settings_.default_output(pid);
    if (choices_.append) {
        check_appendable(output_);
    } else if (writes_files()) {
        refuse_to_overwrite_input();
        output_ = joins_files_ ? reserved_output_.emplace(output_, pid).path()
                               : files_.emplace_back(output_, pid).path();
    } else if (settings_.format != Format::none && !settings_.writes_to_stream()) {
        checked(access(output_.c_str(), W_OK), "cannot write " + output_);
    }
}

void Collector::refuse_to_overwrite_input() const {
    const auto is_output = [this](const std::string& word) {
        std::error_code missing;
        return fs::equivalent(word, output_, missing);
    };
    // The program may load a module that its command line does not name, so any script is kept.
    const bool is_source = launcher_of_script(output_) != nullptr && is_output(output_);
    if (is_source || is_output(program_.file) ||
        std::ranges::any_of(program_.launch.argv, is_output) || is_output("/dev/stdin")) {
        throw std::runtime_error(
            fmt::format("the profile would replace {}, which is the program or its input: give -o "
                        "another name",
                        output_));
    }
}

void Collector::warn_of_no_profile() const {
    for (const Launcher& launcher : launchers()) {
        const auto advise =
            program_.launcher == nullptr ? launcher.advice_for_application : nullptr;
        if (const std::string advice = advise != nullptr ? advise(program_.file) : "";
            !advice.empty()) {
            return warn("nothing was recorded: " + advice);
        }
    }
    std::vector<std::string_view> names;
    names.reserve(languages.size());
    for (const Language& language : languages) {
        names.push_back(language.name);
    }
    const std::string why =
        settings_.paused ? "recording was paused, and the program never started it"
        : program_.launcher != nullptr
            ? fmt::format("{} ran no code with the recorder loaded, or {} was removed or could not "
                          "be written",
                          program_.launcher->language.name, output_)
            : fmt::format("{} is no interpreter that opscope knows ({}), and started none with "
                          "our environment",
                          program_.file, reports::joined(names, ", "));
    warn("nothing was recorded: " + why);
}

void Collector::join(const std::vector<std::string>& parts) const {
    try {
        append_containers(output_, parts);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{}. This run's profile is left in {}", error.what(),
                                             reports::joined(parts, ", ")));
    }
}

// A helper of the program, such as Python's fork server, ends just after the program does. A daemon
// does not, so the wait is short.
std::vector<std::string> Collector::gather_files() const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    for (;; std::this_thread::sleep_for(10ms)) {
        std::vector<std::string> paths;
        for (const RunFiles& files : files_) {
            std::ranges::move(files.written(run_id_), std::back_inserter(paths));
        }
        if (std::ranges::none_of(paths, is_being_recorded) ||
            std::chrono::steady_clock::now() > deadline) {
            return paths;
        }
    }
}

// A killed interpreter leaves its own profile without an ending, which shows the loss. If a shell
// or `make` was killed, the profiles below it may look complete, so the first is marked.
void Collector::mark_if_killed(const Ending& ending, const std::string& path) const {
    const auto status = ending.signal == 0 ? std::nullopt : read_status(path.c_str());
    if (status && (program_.launcher == nullptr || status->ending != container::Ending::unknown)) {
        write_loss(path.c_str(), container::Loss::run_killed);
    }
}

/// Warns of a truncated profile or a full disk. Returns whether the profile was truncated.
bool Collector::explain_damage(const Ending& ending) const {
    const RunFiles& files = files_.back();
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

/// Names the files that a VM's built-in profiler was asked for. Returns whether any process asked.
bool Collector::mention_builtin_profilers() const {
    bool any = false;
    for (const auto& [launcher, profiler] : builtin_profilers_) {
        std::set<std::string> names = profiler->outputs();
        any = any || !names.empty();
        names.erase("");
        names.erase(output_);
        if (!names.empty() && !settings_.quiet) {
            std::cerr << fmt::format(
                "opscope: what ran under {} is recorded apart, in {}{}\n", profiler->command(),
                reports::printable(*names.begin()),
                names.size() > 1 ? " and " + reports::counted(names.size() - 1, "other file") : "");
        }
    }
    return any;
}

std::vector<std::string> Collector::finish(const Ending& ending) {
    const bool any_builtin = mention_builtin_profilers();
    if (files_.empty() || !writes_files()) {
        return {};
    }
    std::vector<std::string> paths = gather_files();
    const bool is_explained = explain_damage(ending);
    const auto stays_apart = [this](const std::string& path) {
        const bool is_running = joins_files_ && is_being_recorded(path);
        if (is_running) {
            warn(fmt::format("a child is still writing {}, so it stays a file apart", path));
        }
        return is_running;
    };
    const bool any_running = std::erase_if(paths, stays_apart) > 0;
    if (paths.empty()) {
        if (!any_running && !is_explained && !any_builtin && !files_.back().was_refused()) {
            warn_of_no_profile();
        }
        return {};
    }
    mark_if_killed(ending, paths.front());
    if (joins_files_) {
        join(paths);
    }
    std::vector<std::string> kept = joins_files_ ? std::vector{output_} : paths;
    if (!settings_.quiet) {
        print_summary(paths, kept, settings_.format);
    }
    if (joins_files_) {
        std::ranges::for_each(paths, [](const std::string& path) { unlink(path.c_str()); });
    }
    return kept;
}

} // namespace opscope::cli
