#include "hosts/parrot/settings.hpp"

#include "emitters/io/descriptor.hpp"
#include "runcore/session/destination.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace opscope::parrot {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

/// The list is a descriptor of `opscope run`, reached through /proc. That pid may be another
/// process's by now, or in this namespace, so the file's name is checked first.
void add_to_launchers_list(const std::string& name) {
    const std::string list = variable("OPSCOPE_PARROT_LIST");
    std::array<char, 64> target{};
    if (readlink(list.c_str(), target.data(), target.size() - 1) < 0 ||
        !std::string_view(target.data()).starts_with("/memfd:opscope-parrot-list")) {
        return;
    }
    if (const int file = open(list.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC); file >= 0) {
        write_all(file, name + '\0');
        close(file);
    }
}

} // namespace

Settings choose_settings(bool asked_for_profiling) {
    const std::string run = variable("OPSCOPE_RUN");
    const bool under_run = !run.empty();
    if (!asked_for_profiling ||
        (under_run && is_first_process(run) && variable("OPSCOPE_PARROT_OBEYS") == "1")) {
        return Settings::resolve("");
    }
    Settings settings = Settings::for_parrots_profiler(under_run);
    if (under_run) {
        add_to_launchers_list(settings.format == Format::none ? ""
                              : settings.output.empty()       ? settings.default_output(getpid())
                                                              : settings.output);
    }
    return settings;
}

} // namespace opscope::parrot
