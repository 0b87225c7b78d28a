#include "cli/load.hpp"

#include "cli/newest.hpp"
#include "cli/profile_options.hpp"
#include "profile/read/read.hpp"
#include "profile/transform/collapse.hpp"
#include "profile/transform/natives.hpp"
#include "reports/high_level.hpp"
#include "reports/scope.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <iostream>

namespace opscope::cli {
namespace {

using namespace std::chrono_literals;

/// One line on stderr that rewrites itself, and is gone when the read ends.
class Progress {
public:
    Progress() = default;
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { std::cerr << (shown_ ? wipe : ""); }

    void update(const std::string& path, std::uint64_t done, std::uint64_t size) {
        const auto now = std::chrono::steady_clock::now();
        if (now < next_) {
            return;
        }
        next_ = now + 100ms;
        shown_ = true;
        std::cerr << fmt::format(
            "{}reading {}: {}", wipe, reports::clip_start(reports::printable(path), 40),
            size == 0 ? reports::grouped(done / 1'000'000) + " MB" : reports::percent(done, size));
    }

private:
    static constexpr const char* wipe = "\r\x1b[K";
    std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + 300ms;
    bool shown_ = false;
};

/// Only the named files are read. So this warns if `FILE` leaves out its run's children, or if
/// `FILE.*` takes in those of another run.
void warn_about_children(const std::vector<std::string>& paths) {
    const std::string& first = paths.front();
    const std::vector<std::string> run = with_children(first);
    if (paths.size() == 1 && run.size() > 1) {
        warn(fmt::format("this leaves out the run's child processes: for all, name {0} {0}.[0-9]*",
                         first));
    }
    for (const std::string& path : paths) {
        if (is_left_by_another_run(path, first)) {
            warn(fmt::format("{} is no child of {}: another run left it", path, first));
        }
    }
}

profile::Profile collapsed(profile::Profile whole, const Arguments& arguments) {
    const auto pattern = arguments.get<reports::Pattern>("collapse").value_or(nullptr);
    drop_natives(whole, reports::natives_matching(whole, pattern));
    std::vector<bool> chosen = reports::functions_matching(whole, pattern, false);
    if (arguments.has("mine")) {
        const std::vector<bool> libraries = reports::library_functions(whole);
        std::transform(chosen.begin(), chosen.end(), libraries.begin(), chosen.begin(),
                       std::logical_or{});
    }
    return collapse(whole, chosen);
}

} // namespace

std::vector<std::string> profile_paths(const Arguments& arguments) {
    if (!arguments.operands.empty()) {
        warn_about_children(arguments.operands);
        return arguments.operands;
    }
    std::vector<std::string> paths = newest_run();
    if (isatty(STDERR_FILENO) != 0) {
        std::cerr << fmt::format(
            "opscope: reading {}{}\n", reports::printable(paths.front()),
            paths.size() > 1 ? " and " + reports::counted(paths.size() - 1, "child profile") : "");
    }
    return paths;
}

profile::Profile load(const std::vector<std::string>& paths, const Arguments& arguments,
                      profile::ReadOptions options) {
    profile::Profile loaded;
    {
        Progress progress;
        options.thread = arguments.get<std::uint32_t>("thread");
        options.compensate = options.compensate && !arguments.has("raw");
        if (isatty(STDERR_FILENO) != 0) {
            options.progress = std::bind_front(&Progress::update, &progress);
        }
        loaded = profile::read(paths, options);
    }
    for (const std::string& warning : loaded.warnings) {
        warn(warning);
    }
    if (arguments.has("high-level")) {
        loaded = reports::at_high_level(std::move(loaded));
    }
    if (arguments.has("collapse") || arguments.has("mine")) {
        loaded = collapsed(std::move(loaded), arguments);
    }
    loaded.chosen_metric = chosen_metric(arguments);
    return loaded;
}

profile::Profile load_one_run(const std::vector<std::string>& paths, const Arguments& arguments) {
    profile::Profile loaded = load(paths, arguments);
    if (const auto metric = loaded.chosen_metric; metric && !loaded.measured.has(*metric)) {
        throw std::runtime_error(fmt::format("this profile {}: record {}",
                                             reports::lack_of(loaded, *metric),
                                             reports::how_to_record(*metric)));
    }
    return loaded;
}

void require_self_costs(const profile::Profile& profile) {
    if (profile.inclusive_only) {
        throw std::runtime_error("this format needs self times, and an instrumented CHICKEN "
                                 "profile has only inclusive ones: use 'opscope convert -t html'");
    }
}

} // namespace opscope::cli
