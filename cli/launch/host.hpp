// What `opscope run` knows of each VM: how to recognise it, and how to load the recorder into it.
#pragma once

#include "cli/launch/launch.hpp"

#include <filesystem>
#include <span>

namespace opscope::cli {

struct Host {
    /// A hook costs too much to sample beside it, so there mode `mixed` takes two runs.
    enum class Kind { wrapper, hook };

    /// Edits a launch. `modules` is the folder that holds all hosts' modules.
    using Attach = void (*)(Launch& launch, const std::filesystem::path& modules);

    /// The interpreter's name without a version, the Meson feature and the modules' subfolder.
    std::string name;
    Kind kind;
    std::vector<std::string> extensions;   ///< With the dot.
    std::vector<std::string> interpreters; ///< For a script without `#!`: the first on PATH.
    /// Sets the variables that load the recorder into any such interpreter, however far below the
    /// program it starts. Called whatever the program is, so they must harm no other. May be null.
    Attach attach_below;
    /// Called after that, only if `argv[0]` is this host's interpreter. May be null.
    Attach attach_program;
    /// Languages that run on this VM: each one's extension, and its interpreter.
    std::map<std::string, std::string> languages{};
};

Host parrot_host();
Host perl_host();
Host python_host();
Host lua_host();

std::span<const Host> hosts();

/// The host of an interpreter such as `/usr/bin/lua5.4`, or null.
const Host* host_of_interpreter(const std::filesystem::path& interpreter);

/// The host of a script by its extension, or null.
const Host* host_of_script(const std::filesystem::path& script);

/// Has `launch` load the recorder into `own`, the program's host if it has one, and with
/// `children` into every other VM too. Throws if `own` was not built.
void attach(Launch& launch, const Host* own, bool children);

} // namespace opscope::cli
