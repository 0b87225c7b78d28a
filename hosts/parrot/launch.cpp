// How `opscope run` loads the recorder into Parrot, and into the programs that are linked with it.
#include "cli/launch/launcher.hpp"
#include "cli/launch/system.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <fstream>

namespace opscope::cli {
namespace {

std::string library_in(const std::filesystem::path& modules) {
    return modules / "preload.so";
}

/// LD_PRELOAD is split at spaces and colons, and has no quoting. To name the folder by an open
/// descriptor would not do here: every process of the run preloads this library, and one that did
/// not inherit the descriptor would print the loader's error.
bool can_preload(const std::string& library) {
    return library.find_first_of(" :") == std::string::npos;
}

void preload(Launch& launch, const std::filesystem::path& modules) {
    if (const std::string library = library_in(modules); can_preload(library)) {
        launch.extend("LD_PRELOAD", library, ':');
    }
}

void require_preload(Launch& /*launch*/, const std::filesystem::path& modules) {
    if (const std::string library = library_in(modules); !can_preload(library)) {
        throw std::runtime_error(fmt::format(
            "cannot preload {} into Parrot: move opscope to a path with no space or colon",
            library));
    }
}

/// Each `parrot -R profiling` of the run adds its output's name to a file in our memory, which it
/// opens through /proc. settings.cpp is the other side.
class ProfilingRuncore final : public BuiltinProfiler {
public:
    [[nodiscard]] std::string command() const override { return "parrot -R profiling"; }

    [[nodiscard]] Variables variables(bool redirect) const override {
        return {{"OPSCOPE_PARROT_LIST", list_path()},
                {"OPSCOPE_PARROT_OBEYS", redirect ? "1" : "0"}};
    }

    [[nodiscard]] std::set<std::string> outputs() const override {
        std::set<std::string> names;
        std::ifstream list(list_path());
        for (std::string name; std::getline(list, name, '\0');) {
            names.insert(name);
        }
        return names;
    }

private:
    [[nodiscard]] std::string list_path() const {
        return fmt::format("/proc/{}/fd/{}", getpid(), list_.get());
    }

    OwnedFd list_{memfd_create("opscope-parrot-list", MFD_CLOEXEC)};
};

std::unique_ptr<BuiltinProfiler> make_profiling_runcore() {
    return std::make_unique<ProfilingRuncore>();
}

} // namespace

template <>
Launcher make_launcher<row_of("parrot")>() {
    return {.language = languages[row_of("parrot")],
            .interpreters = {"parrot"},
            .prepare_environment = preload,
            .prepare_interpreter = require_preload,
            .front_ends = {{".nqp", "parrot-nqp"}, {".winxed", "winxed"}},
            .builtin_profiler = make_profiling_runcore,
            .vm_symbol = "Parrot_api_make_interpreter"};
}

} // namespace opscope::cli
