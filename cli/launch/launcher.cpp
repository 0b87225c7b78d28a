#include "cli/launch/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

static_assert(languages.size() == OPSCOPE_HOST_FOLDERS,
              "each row of lineinfo/languages.hpp needs a folder in hosts/, and each folder a row");

template <std::size_t... Rows>
std::vector<Launcher> make_launchers(std::index_sequence<Rows...> /*rows*/) {
    return {make_launcher<Rows>()...};
}

/// Nothing, `3`, `5.36.0` or `3.13t`; but not the rest of `perldoc` or `lua2html`.
bool is_version(std::string_view text) {
    const std::size_t end = text.find_first_not_of("0123456789.");
    return end == std::string_view::npos || (end > 0 && end + 1 == text.size());
}

fs::path own_folder() {
    return fs::read_symlink("/proc/self/exe").parent_path();
}

bool is_in_build_folder() {
    return fs::exists(own_folder() / "opscope.p");
}

/// Found from the executable, so that an installed tree can be moved.
fs::path module_root() {
    return (own_folder() / (is_in_build_folder() ? "../hosts" : OPSCOPE_MODULES_FROM_BIN))
        .lexically_normal();
}

/// Looks for a module, since Meson makes the folder even for a host that it leaves out.
bool is_built(const fs::path& modules) {
    std::error_code missing;
    return std::any_of(fs::recursive_directory_iterator(modules, missing), {},
                       [](const auto& entry) { return entry.path().extension() == ".so"; });
}

} // namespace

std::span<const Launcher> launchers() {
    static const auto all = make_launchers(std::make_index_sequence<languages.size()>());
    return all;
}

const Launcher* launcher_of_interpreter(const fs::path& interpreter) {
    const std::string name = interpreter.filename();
    const auto found = std::ranges::find_if(launchers(), [&](const Launcher& launcher) {
        const std::string_view stem = launcher.language.name;
        return (name.starts_with(stem) && is_version(name.substr(stem.size()))) ||
               std::ranges::count(launcher.interpreters, name) > 0 ||
               std::ranges::any_of(launcher.front_ends,
                                   [&](const auto& front_end) { return front_end.second == name; });
    });
    return found == launchers().end() ? nullptr : &*found;
}

const Launcher* launcher_of_script(const fs::path& script) {
    const std::string extension = script.extension();
    const auto found = std::ranges::find_if(launchers(), [&](const Launcher& launcher) {
        return any_word_of(launcher.language.extensions,
                           [&](std::string_view each) { return each == extension; }) ||
               launcher.front_ends.contains(extension);
    });
    return found == launchers().end() ? nullptr : &*found;
}

fs::path modules_of(const Launcher& launcher) {
    return module_root() / launcher.language.name;
}

void load_recorder(Launch& launch, const Launcher* own, bool children) {
    if (own != nullptr && !is_built(modules_of(*own))) {
        const std::string_view host = own->language.name;
        const std::string mend =
            is_in_build_folder()
                ? "run the program with scripts/run, which builds it"
                : fmt::format("install {0}'s development files and build with -D{0}=enabled", host);
        throw MissingHost(
            host, fmt::format("this opscope was built without its {} host (no module in {}): {}",
                              host, modules_of(*own).string(), mend));
    }
    for (const Launcher& launcher : launchers()) {
        const fs::path modules = modules_of(launcher);
        const bool wanted = children || own == nullptr || own == &launcher;
        if (wanted && launcher.prepare_environment != nullptr && is_built(modules)) {
            launcher.prepare_environment(launch, modules);
        }
        if (own == nullptr && launcher.prepare_application != nullptr && is_built(modules)) {
            launcher.prepare_application(launch, modules);
        }
    }
    if (own != nullptr && own->prepare_interpreter != nullptr) {
        own->prepare_interpreter(launch, modules_of(*own));
    }
}

} // namespace opscope::cli
