#include "cli/attach/live_profiles.hpp"

#include "emitters/io/file_lock.hpp"
#include "profile/read/read.hpp"
#include "profile/window/window.hpp"
#include "runcore/record/clock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;
using profile::Snapshot;

FileId id_of(const OwnedFd& file) {
    struct stat status {};
    fstat(file.get(), &status);
    return {status.st_dev, status.st_ino};
}

} // namespace

// The process may be adding a record at this moment.
std::shared_ptr<const Snapshot> take_snapshot(const std::string& path) {
    constexpr int attempts = 5;
    for (int attempt = 1;; ++attempt) {
        try {
            profile::Input input = profile::open_file(path);
            return std::make_shared<Snapshot>(Snapshot::read(input));
        } catch (const profile::BadInput& error) {
            if (std::error_code unknown; attempt == attempts) {
                throw std::runtime_error(fmt::format(
                    "{}: {}", fs::weakly_canonical(path, unknown).string(), error.what()));
            }
        }
    }
}

std::string profile_between(const Moment& before, const Moment& after,
                            const std::set<std::string>& warnings) {
    std::multimap<std::pair<std::uint64_t, std::uint32_t>, std::string> by_age;
    const Snapshot nothing;
    for (const auto& [file, later] : after.snapshots) {
        const auto earlier = before.snapshots.find(file);
        Snapshot cut = window(earlier == before.snapshots.end() ? nothing : *earlier->second,
                              *later, before.time_ns, after.time_ns);
        cut.notes["run"] = fmt::format("{}:{}", getpid(), before.time_ns);
        if (!cut.threads.empty()) {
            if (by_age.empty()) {
                cut.warnings.insert(warnings.begin(), warnings.end());
            }
            by_age.emplace(std::pair(cut.number_noted("start_time"), cut.status.pid), cut.bytes());
        }
    }
    std::string bytes;
    for (const auto& [age, run] : by_age) {
        bytes += run;
    }
    return bytes;
}

LiveProfiles::LiveProfiles() : start_ns_(read_system_clock(CLOCK_REALTIME)) {}

FileId LiveProfiles::add(OwnedFd file) {
    const FileId id = id_of(file);
    const std::lock_guard lock(mutex_);
    entries_.try_emplace(id, Entry{std::make_shared<OwnedFd>(std::move(file))});
    return id;
}

void LiveProfiles::finish(FileId file) {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(file); found != entries_.end()) {
        found->second.is_finished = true;
    }
}

void LiveProfiles::watch_for_children(const std::string& folder, const std::string& output) {
    const std::lock_guard lock(mutex_);
    if (!folders_.contains(output)) {
        folders_.emplace(output, open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    }
}

void LiveProfiles::add_parent(pid_t own_pid) {
    const std::lock_guard lock(mutex_);
    pids_.insert(std::to_string(own_pid));
}

Moment LiveProfiles::look() {
    Moment moment{.time_ns = read_system_clock(CLOCK_REALTIME), .snapshots = {}};
    read_entries();
    add_unseen_children();
    const std::lock_guard lock(mutex_);
    for (const auto& [id, entry] : entries_) {
        if (entry.last) {
            moment.snapshots[id] = entry.last;
        }
    }
    return moment;
}

// A large profile takes long to read, and the other thread must not wait meanwhile.
void LiveProfiles::read_entries() {
    std::unique_lock lock(mutex_);
    for (auto& [id, entry] : entries_) {
        if (const Entry copy = entry; copy.file) {
            lock.unlock();
            auto snapshot = take_snapshot(copy.file->path());
            runs_.insert(snapshot->note("run"));
            lock.lock();
            entry.last = std::move(snapshot);
            entry.last_ns = read_system_clock(CLOCK_REALTIME);
            entry.file = copy.is_finished ? nullptr : entry.file;
        }
    }
}

void LiveProfiles::add_unseen_children() {
    std::multimap<std::uint64_t, std::pair<std::string, profile::Notes>> found; // Parents first.
    std::unique_lock lock(mutex_);
    for (const auto& [output, folder] : folders_) {
        lock.unlock();
        std::error_code gone;
        for (const fs::directory_entry& file : fs::directory_iterator(folder.path(), gone)) {
            const std::string path = file.path();
            if (!file.path().filename().string().starts_with(fs::path(output).filename().string() +
                                                             '.') ||
                examined_.contains(path) || !file.is_regular_file(gone) ||
                is_being_recorded(path)) {
                continue;
            }
            for (profile::Notes& notes : profile::read_notes(path)) {
                examined_.insert(path);
                found.emplace(std::strtoull(notes["start_time"].c_str(), nullptr, 10),
                              std::pair(path, notes));
            }
        }
        lock.lock();
    }
    lock.unlock();
    for (auto each = found.lower_bound(start_ns_); each != found.end(); ++each) {
        auto& [path, notes] = each->second;
        const OwnedFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        if (const std::lock_guard again(mutex_);
            file && runs_.contains(notes["run"]) && pids_.contains(notes["parent"])) {
            pids_.insert(notes["pid"]);
            const auto snapshot = take_snapshot(file.path());
            const bool is_new =
                entries_
                    .try_emplace(id_of(file),
                                 Entry{nullptr, true, snapshot, read_system_clock(CLOCK_REALTIME)})
                    .second;
            empty_children_ +=
                is_new && window({}, *snapshot, 0, UINT64_MAX).threads.empty() ? 1 : 0;
        }
    }
}

void LiveProfiles::forget_ended_before(std::uint64_t time_ns) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const auto& each) {
        return !each.second.file && each.second.last_ns < time_ns;
    });
}

} // namespace opscope::cli
