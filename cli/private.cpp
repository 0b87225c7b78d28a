// Commands that only opscope's own scripts and modules call. No help lists them, and they may
// change.
#include "cli/attach/moment.hpp"
#include "cli/launch/program.hpp"
#include "cli/output_file.hpp"
#include "cli/subcommands.hpp"
#include "profile/read/read.hpp"
#include "reports/text.hpp"
#include "reports/views/summary.hpp"

#include <filesystem>
#include <iostream>

namespace opscope::cli {
namespace {

/// START_NS END_NS WITHOUT FOLDER OUTPUT FILE...: writes what the files have gained over their
/// copies in the folder, and prints the output's name. It does neither if they have gained nothing.
/// WITHOUT has the names of the threads to leave out, each between commas.
int cut_window(const Arguments& arguments) {
    const std::vector<std::string>& words = arguments.operands;
    Moment before{std::stoull(words.at(0)), {}};
    Moment after{std::stoull(words.at(1)), {}};
    const auto snapshot_of = [&without = words.at(2)](const std::string& path) {
        auto kept = std::make_shared<profile::Snapshot>(*take_snapshot(path));
        std::erase_if(kept->threads, [&](const auto& thread) {
            return without.find("," + thread.second.name + ",") != std::string::npos;
        });
        return kept;
    };
    const std::string& output = words.at(4);
    for (std::size_t i = 5; i < words.size(); ++i) {
        const auto copy = words[3] / std::filesystem::path(words[i]).filename();
        if (std::filesystem::exists(copy)) {
            before.snapshots[{0, i}] = snapshot_of(copy);
        }
        after.snapshots[{0, i}] = snapshot_of(words[i]);
    }
    if (const std::string bytes = profile_between(before, after, {}); !bytes.empty()) {
        write_output(output, std::span(words).subspan(5), [&](std::ostream& out) { out << bytes; });
        std::cout << output << '\n';
    }
    return 0;
}

int print_summary_of(const Arguments& arguments) {
    const profile::Profile profile = profile::read(arguments.operands, {.compensate = true});
    for (const std::string& warning : profile.warnings) {
        std::cout << "opscope: warning: " << reports::printable(warning) << '\n';
    }
    std::cout << reports::summary(profile, arguments.operands, {.width = 100});
    return 0;
}

/// Takes the words of `run`, and prints the host that its program needs, if that is known.
int print_host(const Arguments& arguments) try {
    const Launcher* launcher =
        arguments.operands.empty() ? nullptr : prepare_program(arguments.operands, false).launcher;
    std::cout << (launcher != nullptr ? launcher->language.name : "");
    return 0;
} catch (const MissingHost& missing) {
    std::cout << missing.name;
    return 0;
} catch (const std::runtime_error&) { // `run` will say why.
    return 0;
}

} // namespace

std::vector<Command> private_commands() {
    return {{"opscope _window", "", "", {}, {}, cut_window},
            {"opscope _summary", "", "", {}, {}, print_summary_of},
            {"opscope _host", "", "", {}, run_command().options, print_host, true}};
}

} // namespace opscope::cli
