// How `opscope run` loads the recorder into perl.
#include "cli/launch/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opscope::cli {
namespace {

constexpr const char* use_module = "-MDevel::Opscope";

/// The folder goes into PERL5OPT beside `-M`, and not into PERL5LIB: if a program replaced
/// PERL5LIB, its children would be told to load a module that they cannot find.
std::string include_switch(const std::filesystem::path& modules) {
    const std::string folder = modules;
    if (folder.find_first_of(" \t\n\v\f\r") == std::string::npos) {
        return "-I" + folder;
    }
    // PERL5OPT is split at white space and has no quoting, but -M takes code.
    std::string escaped;
    for (const unsigned char byte : folder) {
        escaped += fmt::format("\\x{:02x}", byte);
    }
    return fmt::format("-M5;BEGIN{{unshift@INC,\"{}\"}}", escaped);
}

void set_perl5opt(Launch& launch, const std::filesystem::path& modules) {
    launch.extend("PERL5OPT", include_switch(modules) + ' ' + use_module, ' ');
}

/// Taint mode ignores PERL5OPT, so there the switches go on the command line. Any switch with a `T`
/// or `t` counts as taint mode, since it is harmless to load the module twice.
void add_switches_if_tainted(Launch& launch, const std::filesystem::path& modules) {
    const auto may_taint = [](const std::string& word) {
        return word.starts_with('-') && !word.starts_with("--") &&
               word.find_first_of("Tt") != std::string::npos;
    };
    // Perl's own switches end at the script.
    const auto last_switch = std::ranges::adjacent_find(
        launch.argv, [](const std::string& word, const std::string& next) {
            return word != "-I" && word != "-e" && !next.starts_with('-');
        });
    const auto end = last_switch + (last_switch == launch.argv.end() ? 0 : 1);
    if (std::any_of(launch.argv.begin(), end, may_taint) ||
        may_taint(launch.variable("PERL5OPT").substr(0, 2))) {
        launch.argv.insert(launch.argv.begin() + 1, {include_switch(modules), use_module});
    }
}

} // namespace

template <>
Launcher make_launcher<row_of("perl")>() {
    return {.language = languages[row_of("perl")],
            .interpreters = {"perl"},
            .prepare_environment = set_perl5opt,
            .prepare_interpreter = add_switches_if_tainted,
            .vm_symbol = "PL_op_name",
            .is_sampled_from_outside = true};
}

} // namespace opscope::cli
