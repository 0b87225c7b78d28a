// opscope run: profiles a program.
#include "cli/convert.hpp"
#include "cli/launch/append.hpp"
#include "cli/launch/recording.hpp"
#include "cli/output_file.hpp"
#include "cli/subcommands.hpp"
#include "reports/text.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace opscope::cli {
namespace {

/// A flag that the recorder reads, in every process of the run, from a variable.
struct Setting {
    const char* flag;
    const char* key;
    const char* variable;
    const char* switch_value; ///< Null if the flag takes a value.
};

constexpr std::array<Setting, 10> settings_of_flags{{
    {"mode", "mode", "OPSCOPE_MODE", nullptr},
    {"format", "format", "OPSCOPE_FORMAT", nullptr},
    {"output", "output", "OPSCOPE_OUTPUT", nullptr},
    {"clock", "clock", "OPSCOPE_CLOCK", nullptr},
    {"method", "method", "OPSCOPE_METHOD", nullptr},
    {"rate", "rate", "OPSCOPE_RATE", nullptr},
    {"paused", "paused", "OPSCOPE_PAUSED", "1"},
    {"no-children", "children", "OPSCOPE_CHILDREN", "0"},
    {"no-sources", "sources", "OPSCOPE_SOURCES", "0"},
    {"quiet", "quiet", "OPSCOPE_QUIET", "1"},
}};

/// The variables of the flags that were given.
Variables variables_of_flags(const Arguments& arguments) {
    Variables variables;
    for (const Setting& setting : settings_of_flags) {
        if (const auto given = arguments.text(setting.flag)) {
            variables[setting.variable] = setting.switch_value ? setting.switch_value : *given;
        }
    }
    return variables;
}

/// The settings that the recorder will find, once `variables` are laid over the environment.
Settings resolve_settings(const Variables& variables) {
    std::string options;
    for (const Setting& setting : settings_of_flags) {
        if (const auto given = variables.find(setting.variable); given != variables.end()) {
            options.append(setting.key).append("=");
            for (const char letter : given->second) {
                options += {'\\', letter};
            }
            options += ',';
        }
    }
    // With no mode given, each host picks its own. `timed` stands in for that here, since `mixed`
    // would have a hook run the program twice.
    return Settings::resolve(options, {Format::totals, Mode::timed});
}

/// Gives a run that will be appended the file's mode and clock, where the user chose none.
void follow_appended_file(Program& program, Settings& settings) {
    const std::string path = settings.output.empty() ? default_append_output : settings.output;
    const bool has_mode = !program.launch.variable("OPSCOPE_MODE").empty();
    const auto of_file = settings_of_runs(path);
    for (const Setting& setting : settings_of_flags) {
        if (of_file.contains(setting.key) && program.launch.variable(setting.variable).empty()) {
            program.launch.environment[setting.variable] = of_file.at(setting.key);
        }
    }
    try {
        settings = resolve_settings(program.launch.environment);
    } catch (const std::invalid_argument&) {
        throw std::runtime_error("cannot append to " + path + ": it has an unknown mode or clock");
    }
    if (!has_mode && takes_two_runs(program, settings)) {
        throw std::runtime_error("cannot append to " + path +
                                 ": it holds mode mixed, which under the hook runs the program "
                                 "twice. To allow that, give -m mixed");
    }
}

bool wants_append(const Arguments& arguments) {
    const std::string value = Launch{}.variable("OPSCOPE_APPEND");
    if (!value.empty() && value != "0" && value != "1") {
        throw std::invalid_argument("'" + value + "' is not a valid OPSCOPE_APPEND: use 0 or 1");
    }
    return arguments.has("append") || value == "1";
}

/// Whether the user said what to record or where.
bool chooses_output(const Arguments& arguments, const Launch& launch) {
    return wants_append(arguments) || arguments.has("html") ||
           std::ranges::any_of(std::array{"OPSCOPE_MODE", "OPSCOPE_FORMAT", "OPSCOPE_OUTPUT"},
                               [&](const char* name) { return !launch.variable(name).empty(); });
}

/// Keeps our files off a closed descriptor 0, 1 or 2. The program still finds it closed.
void occupy_standard_descriptors() {
    int fd = 0;
    do {
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

/// Refuses now what would otherwise fail only after the whole run.
void check_html(const std::string& page, const Settings& settings, const Program& program) {
    if (settings.format == Format::none || is_stream(settings.output)) {
        throw UsageError("--html reads the profile's file: leave out -f none, or give -o a file");
    }
    namespace fs = std::filesystem;
    if (!settings.output.empty() && fs::weakly_canonical(fs::absolute(page)) ==
                                        fs::weakly_canonical(fs::absolute(settings.output))) {
        throw UsageError("--html and -o name the same file");
    }
    std::vector<std::string> inputs = program.launch.argv;
    inputs.push_back(program.file);
    check_output(page, inputs);
}

Ending record(const Arguments& arguments) {
    Variables variables = variables_of_flags(arguments);
    Settings settings = resolve_settings(variables);
    Program program = prepare_program(arguments.operands, settings.children);
    program.launch.environment.merge(variables);
    if (wants_append(arguments) && settings.format == Format::totals) {
        follow_appended_file(program, settings);
    }
    const bool is_explicit =
        settings.format != Format::totals || chooses_output(arguments, program.launch);
    const std::optional<std::string> page = arguments.text("html");
    if (page) {
        check_html(*page, settings, program);
    }

    Recording recording(std::move(program), std::move(settings),
                        {.append = wants_append(arguments), .is_explicit = is_explicit});
    const Ending ending = recording.run();
    // From here on, no trouble of ours may change how the run ends.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        const std::vector<std::string> paths = recording.finish(ending);
        if (page && !paths.empty()) {
            write_html_report(paths, *page);
        } else if (page) {
            warn(*page + " is not written, since this run has no profile of its own");
        }
    } catch (const std::exception& error) {
        warn(error.what());
    }
    return ending;
}

int run(const Arguments& arguments) {
    if (arguments.operands.empty()) {
        throw UsageError("name a program to run");
    }
    occupy_standard_descriptors();
    return end_as(record(arguments));
}

/// `opscope run -m pytest` means the interpreter's `-m`, and not ours.
void check_for_module(const std::vector<std::string>& words) {
    const auto flag = std::ranges::find_if(words, [](const std::string& word) {
        return word == "-m" || word == "--" || !word.starts_with('-');
    });
    const auto launcher = std::ranges::find_if(
        launchers(), [](const Launcher& each) { return !each.runs_module.empty(); });
    if (words.end() - flag < 2 || *flag != "-m" || launcher == launchers().end() ||
        std::ranges::count(words, "--help") > 0) {
        return;
    }
    try {
        Settings::resolve("format=totals,mode=" + flag[1]);
    } catch (const std::invalid_argument& error) {
        if (std::string_view(error.what()).find(flag[1]) == std::string_view::npos) {
            return;
        }
        std::vector<std::string> meant = words;
        meant.emplace(meant.begin() + (flag - words.begin()), launcher->runs_module);
        throw std::invalid_argument(fmt::format("{}\nTo run a {} module: opscope run {}",
                                                error.what(), launcher->language.title,
                                                reports::joined(meant, " ")));
    }
}

/// Such as `Lua and Python`.
std::string languages_with_hook() {
    std::string titles;
    for (const Launcher& launcher : launchers()) {
        if (launcher.needs_hook != nullptr) {
            titles.append(titles.empty() ? "" : " and ").append(launcher.language.title);
        }
    }
    return titles;
}

} // namespace

Command run_command() {
    return {"opscope run",
            "Run a program and record its profile.",
            "[OPTION...] [--] PROGRAM [ARG...]",
            {"opscope run script.pl input.txt", "opscope run -m count -o tests.opscope make check",
             "opscope run -m sample python3 -m json.tool big.json"},
            {{"mode,m", text("MODE", mode_names), "by default mixed, but timed under the hook"},
             {"format,f", text("FORMAT", format_names), "by default totals"},
             {"output,o", text("FILE"),
              "a file, stdout or stderr (default: opscope.out.PID, or parrot.pprof.PID for pprof)"},
             {"clock", text("CLOCK", clock_names), "by default wall"},
             {"method", text("METHOD", method_choice_names),
              "how to see the ops of " + languages_with_hook() +
                  "; by default the wrapper where it works, or else the hook"},
             {"rate", text("HZ"), "samples a second (default: 1000)"},
             {"append", no_value(),
              "add this run's totals to the output (default: opscope.out), by default in its mode"},
             {"html", text("FILE"), "also write the report as a web page"},
             {"paused", no_value(), "record only when the program, attach or top asks for it"},
             {"no-children", no_value(), "profile only the first process that runs guest code"},
             {"no-sources", no_value(), "keep the program's source text out of the profile"},
             {"quiet,q", no_value(), "print no summary"}},
            run,
            true,
            check_for_module};
}

} // namespace opscope::cli
