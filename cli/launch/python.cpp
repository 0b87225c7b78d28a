// Loads the recorder into CPython. The start-up hook picks the module that fits the interpreter.
#include "cli/launch/host.hpp"

namespace opscope::cli {
namespace {

std::filesystem::path boot_folder(const std::filesystem::path& modules) {
    return modules / "python" / "boot";
}

/// First, so that its `sitecustomize` is found before any of the user's, which it then runs.
void set_pythonpath(Launch& launch, const std::filesystem::path& modules) {
    const std::string boot = boot_folder(modules);
    const std::string path = launch.variable("PYTHONPATH");
    if (!path.starts_with(boot)) {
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

void preload_if_isolated(Launch& launch, const std::filesystem::path& modules) {
    if (skips_sitecustomize(launch.argv)) {
        launch.extend("LD_PRELOAD", boot_folder(modules) / "preload.so", ':');
    }
}

} // namespace

Host python_host() {
    return {.name = "python",
            .kind = Host::Kind::hook,
            .extensions = {".py", ".pyz"},
            .interpreters = {"python3", "python"},
            .attach_below = set_pythonpath,
            .attach_program = preload_if_isolated};
}

} // namespace opscope::cli
