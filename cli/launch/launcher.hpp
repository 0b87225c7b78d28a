// How `opscope run` recognises a VM and loads the recorder into it. Each host has a launcher, in
// hosts/NAME/launch.cpp, which is built into the command even if the host's module is not built.
#pragma once

#include "cli/launch/launch.hpp"
#include "lineinfo/languages.hpp"

#include <filesystem>
#include <memory>
#include <set>
#include <span>

namespace opscope::cli {

/// For a VM that comes with a profiler, which our host replaces. A process that asks for that
/// profiler writes the file that it would have written, apart from the run's own files.
class BuiltinProfiler {
public:
    virtual ~BuiltinProfiler() = default;

    /// How a user asks for it, for messages.
    [[nodiscard]] virtual std::string command() const = 0;

    /// What to add to the program's environment. With `redirect`, the program itself is this VM,
    /// and must write what the user asked of us even if it asks for the built-in profiler.
    [[nodiscard]] virtual Variables variables(bool redirect) const = 0;

    /// The files that such processes wrote; an empty name for one that was told to write nothing.
    [[nodiscard]] virtual std::set<std::string> outputs() const = 0;
};

struct Launcher {
    /// `modules` is the host's own folder of modules.
    using Edit = void (*)(Launch& launch, const std::filesystem::path& modules);

    const Language& language;
    std::vector<std::string> interpreters; ///< For a script without `#!`: the first on PATH.
    /// Sets the variables that load the recorder into any such interpreter, however far below the
    /// program it starts. Called whatever the program is, so they must harm no other. May be null.
    Edit prepare_environment = nullptr;
    /// Called after that, only if `argv[0]` is this host's interpreter. May be null.
    Edit prepare_interpreter = nullptr;
    /// The same, only if `argv[0]` is no host's interpreter, and so may embed this VM.
    Edit prepare_application = nullptr;
    /// What the user must do for such a program to be recorded, if anything is known. May be null.
    std::string (*advice_for_application)(const std::filesystem::path& program) = nullptr;
    /// Whether this executable is known to have no wrapper, so that the hook will take over. Null
    /// if the host has no hook.
    bool (*needs_hook)(const std::filesystem::path& interpreter) = nullptr;
    /// For other languages that run on this VM: each one's extension, and its interpreter.
    std::map<std::string, std::string> front_ends{};
    std::unique_ptr<BuiltinProfiler> (*builtin_profiler)() = nullptr;
    /// The words before `-m MODULE`, if the interpreter takes that. Our own `-m` is easily mistaken
    /// for it.
    std::string_view runs_module{};
    /// A symbol that any executable or library with this VM in it exports.
    std::string_view vm_symbol{};
    /// Whether its reader finds the VM's threads in a process that has no recorder.
    bool is_sampled_from_outside = false;
};

/// A language's position in the table. It does not compile if there is no such row.
consteval std::size_t row_of(std::string_view name) {
    const auto* found = std::ranges::find(languages, name, &Language::name);
    if (found == languages.end()) {
        throw std::invalid_argument("this host needs a row in lineinfo/languages.hpp");
    }
    return static_cast<std::size_t>(found - languages.begin());
}

/// Each host defines this for its own row. The command does not link if one is missing.
template <std::size_t Row>
Launcher make_launcher();

/// One for each language, in the table's order.
std::span<const Launcher> launchers();

/// The launcher of an interpreter such as `/usr/bin/lua5.4`, or null.
const Launcher* launcher_of_interpreter(const std::filesystem::path& interpreter);

/// The launcher of a script by its extension, or null.
const Launcher* launcher_of_script(const std::filesystem::path& script);

/// The host's own folder of modules.
std::filesystem::path modules_of(const Launcher& launcher);

struct MissingHost : std::runtime_error {
    MissingHost(std::string_view host, const std::string& message)
        : std::runtime_error(message), name(host) {}

    std::string_view name;
};

/// Has `launch` load the recorder into the VM of `own`, the program's launcher if it has one, and
/// with `children` into every other VM too. Throws `MissingHost` if that of `own` was not built.
void load_recorder(Launch& launch, const Launcher* own, bool children);

} // namespace opscope::cli
