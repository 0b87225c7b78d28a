#include "cli/newest.hpp"

#include "emitters/container.hpp"
#include "profile/read/read.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

using Candidates = std::map<std::string, fs::file_time_type, std::less<>>;

/// `name` without a last `.PID`, or the `.tN` of a thread's stream; empty if it has neither.
std::string_view parent_name(std::string_view name) {
    std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (stem.size() == name.size()) {
        return {};
    }
    stem.remove_suffix(stem.ends_with('t') ? 1 : 0);
    return stem.ends_with('.') ? stem.substr(0, stem.size() - 1) : std::string_view{};
}

/// Finds the profiles that their first bytes do not give away: those that are compressed, or mixed
/// with a program's output.
bool is_named_as_a_profile(std::string_view name) {
    for (const std::string_view suffix : {".gz", ".zst"}) {
        name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
    }
    while (!parent_name(name).empty()) {
        name = parent_name(name);
    }
    return name == "opscope.out" || name.ends_with(".pprof") || name.ends_with(".opscope");
}

bool starts_as_a_profile(const std::string& path) {
    std::string start(container::magic.size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return std::ranges::equal(start, container::magic) || start.starts_with("CLI:");
}

/// The file of the process that started the run to which `name` belongs.
std::string_view first_of_run(std::string_view name, const Candidates& files) {
    std::string_view first = name;
    for (name = parent_name(name); !name.empty(); name = parent_name(name)) {
        // After these two, a number is part of a run's default name.
        if (files.contains(name) && name != "opscope.out" && name != "parrot.pprof") {
            first = name;
        }
    }
    return first;
}

/// The id of the run that wrote the file; empty for pprof text, which has none.
std::string run_of(const std::string& path) {
    std::vector<profile::Notes> notes = profile::read_notes(path);
    return notes.empty() ? "" : notes.back()["run"];
}

} // namespace

std::vector<std::string> newest_run() {
    Candidates files;
    for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
        const std::string name = entry.path().filename();
        std::error_code unreadable;
        if (entry.is_regular_file(unreadable) &&
            (is_named_as_a_profile(name) || starts_as_a_profile(name))) {
            files[name] = entry.last_write_time(unreadable);
        }
    }
    if (files.empty()) {
        throw std::runtime_error(
            "no profile in this folder: name one, or make one with 'opscope run PROGRAM'");
    }
    // The newest may well be a child's.
    const std::string& newest =
        std::ranges::max_element(files, {}, &Candidates::value_type::second)->first;
    std::vector<std::string> paths;
    for (const auto& [name, time] : files) {
        if (first_of_run(name, files) == first_of_run(newest, files)) {
            paths.push_back(name);
        }
    }
    if (paths.size() > 1) { // An earlier run of the same name may have left its children's files.
        const std::string run = run_of(newest);
        std::erase_if(paths, [&](const std::string& path) { return run_of(path) != run; });
    }
    return paths;
}

std::vector<std::string> with_children(const std::string& path) {
    std::vector<std::string> paths;
    std::error_code unreadable;
    if (!fs::is_regular_file(path, unreadable) || !starts_as_a_profile(path)) {
        return {path};
    }
    const std::string prefix = fs::path(path).filename().string() + ".";
    for (const fs::directory_entry& entry :
         fs::directory_iterator(fs::absolute(path).parent_path(), unreadable)) {
        const std::string name = entry.path().filename();
        if (name.starts_with(prefix) && !parent_name(name).empty() &&
            entry.is_regular_file(unreadable) && starts_as_a_profile(entry.path())) {
            paths.push_back(fs::path(path).replace_filename(name));
        }
    }
    const std::string run = paths.empty() ? "" : run_of(path);
    std::erase_if(paths,
                  [&](const std::string& each) { return run.empty() || run_of(each) != run; });
    std::ranges::sort(paths);
    paths.insert(paths.begin(), path);
    return paths;
}

bool is_left_by_another_run(const std::string& path, const std::string& parent) {
    std::error_code unreadable;
    // A look into a pipe would take its bytes from the real read.
    if (parent_name(path) != parent || !fs::is_regular_file(path, unreadable) ||
        !fs::is_regular_file(parent, unreadable)) {
        return false;
    }
    const std::string run = run_of(path);
    const std::string parents = run_of(parent);
    return !run.empty() && !parents.empty() && run != parents;
}

} // namespace opscope::cli
