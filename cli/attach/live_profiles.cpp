#include "cli/attach/live_profiles.hpp"

#include "emitters/io/file_lock.hpp"
#include "emitters/io/status_page.hpp"
#include "profile/read/read.hpp"
#include "profile/window/window.hpp"
#include "runcore/record/clock.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

ProfileId id_of(const OwnedFd& file) {
    struct stat status {};
    fstat(file.get(), &status);
    return {status.st_dev, status.st_ino,
            read_status(file.path().c_str()).value_or(container::Status{}).pid};
}

template <class Value>
Value copy_under(std::mutex& mutex, const Value& value) {
    const std::lock_guard lock(mutex);
    return value;
}

} // namespace

LiveProfiles::LiveProfiles() : start_ns_(read_system_clock(CLOCK_REALTIME)) {}

ProfileId LiveProfiles::add(OwnedFd file) {
    const ProfileId id = id_of(file);
    const std::lock_guard lock(mutex_);
    growing_[id] = std::make_shared<OwnedFd>(std::move(file));
    return id;
}

void LiveProfiles::finish(ProfileId id) {
    const std::lock_guard lock(mutex_);
    finished_.insert(growing_.extract(id));
}

void LiveProfiles::watch_for_children(const std::string& folder, const std::string& output) {
    const std::lock_guard lock(mutex_);
    if (!folders_.contains(output)) {
        folders_[output] =
            std::make_shared<OwnedFd>(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    }
}

void LiveProfiles::add_parent(pid_t own_pid) {
    const std::lock_guard lock(mutex_);
    pids_.insert(std::to_string(own_pid));
}

Moment LiveProfiles::look() {
    Moment moment{.time_ns = read_system_clock(CLOCK_REALTIME), .snapshots = {}};
    for (const auto& [id, file] : copy_under(mutex_, growing_)) {
        moment.snapshots[id] = read(*file);
    }
    close_finished();
    for (const auto& [id, ended] : ended_) {
        moment.snapshots.try_emplace(id, ended.snapshot);
    }
    add_unseen_children(moment);
    return moment;
}

void LiveProfiles::close_finished() {
    std::unique_lock lock(mutex_);
    const Files finished = std::exchange(finished_, {});
    lock.unlock();
    for (const auto& [id, file] : finished) {
        keep_as_ended(id, *file);
    }
}

void LiveProfiles::forget_ended_before(std::uint64_t time_ns) {
    std::erase_if(ended_, [&](const auto& each) { return each.second.read_ns < time_ns; });
}

std::shared_ptr<const profile::Snapshot> LiveProfiles::read(const OwnedFd& file) {
    auto snapshot = take_snapshot(file.path());
    run_ids_.insert(snapshot->note("run"));
    return snapshot;
}

const LiveProfiles::Ended& LiveProfiles::keep_as_ended(ProfileId id, const OwnedFd& file) {
    return ended_[id] = {read(file), read_system_clock(CLOCK_REALTIME)};
}

/// The finished profiles that are named as children's, and were not found before. They are keyed by
/// their start times, so that a parent comes before its children.
std::multimap<std::uint64_t, LiveProfiles::FoundFile> LiveProfiles::find_new_files() {
    std::multimap<std::uint64_t, FoundFile> found;
    for (const auto& [output, folder] : copy_under(mutex_, folders_)) {
        const std::string prefix = fs::path(output).filename().string() + '.';
        std::error_code gone;
        for (const fs::directory_entry& file : fs::directory_iterator(folder->path(), gone)) {
            const std::string path = file.path();
            if (!file.path().filename().string().starts_with(prefix) ||
                examined_paths_.contains(path) || !file.is_regular_file(gone) ||
                is_being_recorded(path)) {
                continue;
            }
            for (profile::Notes& notes : profile::read_notes(path)) {
                examined_paths_.insert(path);
                const std::uint64_t start = std::strtoull(notes["start_time"].c_str(), nullptr, 10);
                found.emplace(start, FoundFile{path, notes});
            }
        }
    }
    return found;
}

/// Returns false if the process that wrote these notes was no child of a member.
bool LiveProfiles::join_family(profile::Notes& notes) {
    const std::lock_guard lock(mutex_);
    if (!run_ids_.contains(notes["run"]) || !pids_.contains(notes["parent"])) {
        return false;
    }
    pids_.insert(notes["pid"]);
    return true;
}

void LiveProfiles::add_unseen_children(Moment& moment) {
    auto found = find_new_files();
    for (auto each = found.lower_bound(start_ns_); each != found.end(); ++each) {
        const OwnedFd file(open(each->second.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        if (!file || !join_family(each->second.notes)) {
            continue;
        }
        if (const ProfileId id = id_of(file); !moment.snapshots.contains(id)) {
            const auto& snapshot = moment.snapshots[id] = keep_as_ended(id, file).snapshot;
            empty_children_ += window({}, *snapshot, 0, UINT64_MAX).threads.empty() ? 1 : 0;
        }
    }
}

} // namespace opscope::cli
