#include "cli/launch/host.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

/// Nothing, `3`, `5.36.0` or `3.13t`; but not the rest of `perldoc` or `lua2html`.
bool is_version(std::string_view text) {
    const std::size_t end = text.find_first_not_of("0123456789.");
    return end == std::string_view::npos || (end > 0 && end + 1 == text.size());
}

/// Found from the executable, so that an installed tree can be moved.
fs::path module_root() {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    const bool in_build_folder = fs::exists(folder / "opscope.p");
    return (folder / (in_build_folder ? "../hosts" : OPSCOPE_MODULES_FROM_BIN)).lexically_normal();
}

/// The folder alone says nothing: Meson makes it even for a host that it leaves out.
bool is_built(const Host& host, const fs::path& modules) {
    std::error_code missing;
    return std::any_of(fs::recursive_directory_iterator(modules / host.name, missing), {},
                       [](const auto& entry) { return entry.path().extension() == ".so"; });
}

} // namespace

std::span<const Host> hosts() {
    static const std::vector<Host> table{
        parrot_host(),
        perl_host(),
        python_host(),
        lua_host(),
    };
    return table;
}

const Host* host_of_interpreter(const fs::path& interpreter) {
    const std::string name = interpreter.filename();
    const auto found = std::ranges::find_if(hosts(), [&](const Host& host) {
        return (name.starts_with(host.name) && is_version(name.substr(host.name.size()))) ||
               std::ranges::any_of(host.languages,
                                   [&](const auto& language) { return language.second == name; });
    });
    return found == hosts().end() ? nullptr : &*found;
}

const Host* host_of_script(const fs::path& script) {
    const auto found = std::ranges::find_if(hosts(), [&](const Host& host) {
        const std::string extension = script.extension();
        return std::ranges::count(host.extensions, extension) > 0 ||
               host.languages.contains(extension);
    });
    return found == hosts().end() ? nullptr : &*found;
}

void attach(Launch& launch, const Host* own, bool children) {
    const fs::path modules = module_root();
    if (own != nullptr && !is_built(*own, modules)) {
        throw std::runtime_error(
            fmt::format("this opscope was built without its {0} host (no module in {1}): install "
                        "{0}'s development files and build with -D{0}=enabled",
                        own->name, (modules / own->name).string()));
    }
    for (const Host& host : hosts()) {
        const bool wanted = children || own == nullptr || own == &host;
        if (wanted && host.attach_below != nullptr && is_built(host, modules)) {
            host.attach_below(launch, modules);
        }
    }
    if (own != nullptr && own->attach_program != nullptr) {
        own->attach_program(launch, modules);
    }
}

} // namespace opscope::cli
