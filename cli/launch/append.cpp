#include "cli/launch/append.hpp"

#include "cli/launch/system.hpp"
#include "emitters/container.hpp"
#include "emitters/io/descriptor.hpp"
#include "profile/read/read.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace opscope::cli {
namespace {

/// Starts the copy at a multiple of the alignment, where a reader looks for the next run.
void copy_to_end(const std::string& part, int target, const std::string& failure) {
    const OwnedFd source(checked(open(part.c_str(), O_RDONLY | O_CLOEXEC), failure));
    const auto end = static_cast<std::size_t>(checked(lseek(target, 0, SEEK_END), failure));
    checked(lseek(target, static_cast<off_t>(container::aligned(end)), SEEK_SET), failure);
    std::vector<char> block(std::size_t{1} << 16);
    while (const ssize_t size = checked(read(source.get(), block.data(), block.size()), failure)) {
        const std::string_view bytes(block.data(), static_cast<std::size_t>(size));
        if (const int error = write_all(target, bytes); error != 0) {
            throw std::system_error(error, std::generic_category(), failure);
        }
    }
}

using Runs = std::vector<profile::Notes>;

/// As in a merge, runs that count and runs that sample together are of mode `mixed`.
Runs with_two_runs_as_mixed(Runs runs) {
    const auto mode_of = [](profile::Notes& run) { return run["mode"]; };
    if (std::ranges::count(runs, "count", mode_of) > 0 &&
        std::ranges::count(runs, "sample", mode_of) > 0) {
        for (profile::Notes& run : runs) {
            if (run["mode"] == "count" || run["mode"] == "sample") {
                run["mode"] = "mixed";
            }
        }
    }
    return runs;
}

std::string kind_of(profile::Notes run) {
    return "mode " + run["mode"] + " on the " + run["clock"] + " clock";
}

/// A merge keeps only what all its runs measured, so to append a run in another mode or on
/// another clock would hide the figures of those before it.
void check_alike(const std::string& path, const std::vector<std::string>& parts,
                 const std::string& failure) {
    const auto fits = [](const Runs& kept, const Runs& added) {
        return kept.empty() || added.empty() ||
               std::ranges::count(kept, kind_of(added.front()), kind_of) > 0;
    };
    Runs kept = profile::read_notes(path);
    Runs added;
    for (const std::string& part : parts) {
        std::ranges::move(profile::read_notes(part), std::back_inserter(added));
    }
    if (fits(kept, added)) {
        return;
    }
    kept = with_two_runs_as_mixed(std::move(kept));
    added = with_two_runs_as_mixed(std::move(added));
    if (!fits(kept, added)) {
        throw std::runtime_error(failure + ": it holds " + kind_of(kept.front()) +
                                 ", and this run has " + kind_of(added.front()));
    }
}

} // namespace

std::map<std::string, std::string> settings_of_runs(const std::string& path) {
    std::map<std::string, std::string> shared;
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing)) {
        return shared;
    }
    Runs runs = with_two_runs_as_mixed(profile::read_notes(path));
    for (const std::string key : {"mode", "clock"}) {
        std::set<std::string> values;
        for (profile::Notes& run : runs) {
            values.insert(run[key]);
        }
        values.erase(""); // A run that was cut before its notes.
        if (values.size() == 1) {
            shared[key] = *values.begin();
        }
    }
    return shared;
}

void check_appendable(const std::string& path) {
    const std::string failure = "cannot append to " + path;
    const OwnedFd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!file && errno == ENOENT) {
        checked(access(std::filesystem::absolute(path).parent_path().c_str(), W_OK), failure);
        return;
    }
    checked(file.get(), failure);
    auto start = container::magic;
    if (checked(read(file.get(), start.data(), start.size()), failure) > 0 &&
        start != container::magic) {
        throw std::runtime_error(failure + ": it is not an uncompressed totals or trace file");
    }
}

void append_containers(const std::string& path, const std::vector<std::string>& parts) {
    const std::string failure = "cannot append to " + path;
    const OwnedFd file(
        checked(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE), failure));
    checked(flock(file.get(), LOCK_EX), failure);
    const off_t size = checked(lseek(file.get(), 0, SEEK_END), failure);
    if (size > 0) {
        check_alike(path, parts, failure);
    }
    try {
        for (const std::string& part : parts) {
            copy_to_end(part, file.get(), failure);
        }
    } catch (const std::system_error&) {
        checked(ftruncate(file.get(), size), failure);
        throw;
    }
}

} // namespace opscope::cli
