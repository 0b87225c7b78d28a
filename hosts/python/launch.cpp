// How `opscope run` loads the recorder into CPython. The start-up hook picks the module that fits
// the interpreter.
#include "cli/command.hpp"
#include "cli/launch/launcher.hpp"
#include "cli/launch/system.hpp"

#include <fcntl.h>

namespace opscope::cli {
namespace {

std::filesystem::path boot_folder(const std::filesystem::path& modules) {
    return modules / "boot";
}

bool suits_pythonpath(const std::string& folder) {
    return folder.find(':') == std::string::npos;
}

/// Our folder goes first, so that its `sitecustomize` is found before any of the user's, which it
/// then runs.
void set_pythonpath(Launch& launch, const std::filesystem::path& modules) {
    const std::string boot = boot_folder(modules);
    const std::string path = launch.variable("PYTHONPATH");
    if (suits_pythonpath(boot) && !path.starts_with(boot)) {
        launch.environment["PYTHONPATH"] = path.empty() ? boot : boot + ':' + path;
    }
}

/// Whether -E, -I or -S is among the interpreter's own flags.
bool skips_sitecustomize(const std::vector<std::string>& argv) {
    for (std::size_t i = 1; i < argv.size() && argv[i].starts_with('-') && argv[i] != "-"; ++i) {
        const std::string& word = argv[i];
        const std::size_t found = word.find_first_of("EIScmWX");
        if (word.starts_with("--")) {
            i += word == "--check-hash-based-pycs" ? 1 : 0;
        } else if (found != std::string::npos && (word[found] == 'W' || word[found] == 'X')) {
            i += found + 1 == word.size() ? 1 : 0; // Its value is the next word.
        } else if (found != std::string::npos) {
            return word[found] != 'c' && word[found] != 'm';
        }
    }
    return false;
}

/// LD_PRELOAD has no quoting, so an awkward folder is named by a descriptor that the program
/// inherits, and that preload.so closes. opscope.py does the same for `python -m opscope`.
std::string name_for_loader(const std::string& folder) {
    if (folder.find_first_of(" :") == std::string::npos) {
        return folder;
    }
    constexpr int above_a_shells_own = 64; // `python3` may be a version manager's script.
    const std::string failure = "cannot open " + folder;
    const OwnedFd opened(checked(open(folder.c_str(), O_PATH | O_CLOEXEC), failure));
    const int high = fcntl(opened.get(), F_DUPFD, above_a_shells_own); // The limit may be lower.
    return "/proc/self/fd/" +
           std::to_string(high >= 0 ? high : checked(dup(opened.get()), failure));
}

void preload_if_needed(Launch& launch, const std::filesystem::path& modules) {
    const std::string boot = boot_folder(modules);
    if (!suits_pythonpath(boot)) {
        warn("PYTHONPATH cannot name " + boot +
             ", which has a colon: of the Pythons that the program executes, only "
             "multiprocessing's are profiled");
    }
    if (skips_sitecustomize(launch.argv) || !suits_pythonpath(boot)) {
        launch.extend("LD_PRELOAD", name_for_loader(boot) + "/preload.so", ':');
    }
}

} // namespace

template <>
Launcher make_launcher<row_of("python")>() {
    return {.language = languages[row_of("python")],
            .interpreters = {"python3", "python"},
            .prepare_environment = set_pythonpath,
            .prepare_interpreter = preload_if_needed,
            .needs_hook = [](const std::filesystem::path& /*interpreter*/) { return false; },
            .runs_module = "python3",
            .vm_symbol = "PyCode_Type",
            .is_sampled_from_outside = true};
}

} // namespace opscope::cli
