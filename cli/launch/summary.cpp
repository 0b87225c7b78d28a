#include "cli/launch/summary.hpp"

#include "cli/command.hpp"
#include "profile/read/read.hpp"
#include "reports/text.hpp"
#include "reports/views/summary.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>

namespace opscope::cli {
namespace {

/// A trace or pprof text grows with the run. Past this size, a summary would keep the user waiting.
constexpr std::uintmax_t longest_events_to_read = 16'000'000;

void name_files(const std::vector<std::string>& kept, std::uintmax_t bytes) {
    std::cerr << fmt::format(
        "opscope: wrote {:.1f} MB to {}{}. 'opscope report' reads it.\n",
        static_cast<double>(bytes) / 1e6, reports::printable(kept.front()),
        kept.size() > 1 ? " and " + reports::counted(kept.size() - 1, "file") + " beside it" : "");
}

} // namespace

void print_summary(const std::vector<std::string>& recorded, const std::vector<std::string>& kept,
                   Format format) {
    std::uintmax_t bytes = 0;
    for (const std::string& path : recorded) {
        bytes += std::filesystem::file_size(path);
    }
    if (format != Format::totals && bytes > longest_events_to_read) {
        return name_files(kept, bytes);
    }
    try {
        const profile::Profile profile = profile::read(recorded, {.compensate = true});
        for (const std::string& warning : profile.warnings) {
            warn(warning);
        }
        std::cerr << reports::summary(profile, kept, reports::Terminal::of(STDERR_FILENO));
    } catch (const std::runtime_error& error) {
        warn(fmt::format("no summary of {}: {}", kept.front(), error.what()));
    }
}

} // namespace opscope::cli
