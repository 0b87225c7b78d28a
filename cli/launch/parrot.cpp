// Loads the recorder into Parrot, and into the programs that are linked with it.
#include "cli/launch/host.hpp"

#include <fmt/format.h>

namespace opscope::cli {
namespace {

std::string library_in(const std::filesystem::path& modules) {
    return modules / "parrot" / "preload.so";
}

/// LD_PRELOAD is split at these, and has no quoting.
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

} // namespace

Host parrot_host() {
    return {.name = "parrot",
            .kind = Host::Kind::wrapper,
            .extensions = {".pir", ".pbc", ".pasm"},
            .interpreters = {"parrot"},
            .attach_below = preload,
            .attach_program = require_preload,
            .languages = {{".nqp", "parrot-nqp"}, {".winxed", "winxed"}}};
}

} // namespace opscope::cli
