#include "cli/load.hpp"

#include "profile/read.hpp"
#include "reports/high_level.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;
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

/// `name` without a last `.PID`; empty if it has none.
std::string_view without_pid(std::string_view name) {
    const std::size_t dot = name.find_last_not_of("0123456789");
    const bool has_pid = dot != std::string_view::npos && dot + 1 < name.size() && name[dot] == '.';
    return has_pid ? name.substr(0, dot) : std::string_view{};
}

bool is_named_as_a_profile(std::string_view name) {
    for (const std::string_view suffix : {".gz", ".zst"}) {
        name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
    }
    while (!without_pid(name).empty()) {
        name = without_pid(name);
    }
    return name == "opscope.out" || name.ends_with(".pprof") || name.ends_with(".opscope");
}

std::vector<std::string> newest_run() {
    std::map<std::string, fs::file_time_type, std::less<>> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
        const std::string name = entry.path().filename();
        if (is_named_as_a_profile(name) && entry.is_regular_file()) {
            found[name] = entry.last_write_time();
        }
    }
    if (found.empty()) {
        throw std::runtime_error("no profile in this folder: name one, or make one with "
                                 "'opscope run PROGRAM'");
    }
    // A child writes FILE.PID, and may well be the last to write.
    const auto first_of_run = [&](std::string_view name) {
        while (!without_pid(without_pid(name)).empty() && found.contains(without_pid(name))) {
            name = without_pid(name);
        }
        return name;
    };
    const auto newest = std::ranges::max_element(found, {}, [](auto& it) { return it.second; });
    std::vector<std::string> run;
    for (const auto& [name, time] : found) {
        if (first_of_run(name) == first_of_run(newest->first)) {
            run.push_back(name);
        }
    }
    return run;
}

} // namespace

std::vector<Option> with_load_options(std::vector<Option> own) {
    own.push_back({"thread", "N", "keep only the threads numbered N"});
    own.push_back({"high-level", nullptr, "place ops by their 'file' and 'line' annotations"});
    return own;
}

std::vector<std::string> profile_paths(const Arguments& arguments) {
    if (!arguments.operands.empty()) {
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

profile::Profile load(const std::vector<std::string>& paths, const Arguments& arguments) {
    profile::Profile loaded;
    {
        Progress progress;
        profile::ReadOptions options;
        options.thread = arguments.whole_number("thread");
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
    return loaded;
}

} // namespace opscope::cli
