// The profiles that a family of processes is writing, and what they held at chosen moments.
#pragma once

#include "emitters/io/owned_descriptor.hpp"
#include "profile/window/snapshot.hpp"

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <mutex>

namespace opscope::cli {

/// A device and an inode.
using FileId = std::pair<dev_t, ino_t>;

struct Moment {
    std::uint64_t time_ns = 0; ///< Since the epoch.
    std::map<FileId, std::shared_ptr<const profile::Snapshot>> snapshots;
};

/// Throws `std::runtime_error` if the profile is damaged.
std::shared_ptr<const profile::Snapshot> take_snapshot(const std::string& path);

/// What happened between two moments, as a container that has a run for each process. It is empty
/// if nothing did.
std::string profile_between(const Moment& before, const Moment& after,
                            const std::set<std::string>& warnings);

/// One thread may add profiles while another looks at them.
class LiveProfiles {
public:
    LiveProfiles();

    FileId add(OwnedFd file);
    /// Its process has ended.
    void finish(FileId file);

    /// A child that lives for less than 50 ms may never be seen, but it leaves a file whose name
    /// begins with `output`. `folder` leads to the folder of that.
    void watch_for_children(const std::string& folder, const std::string& output);

    /// Children of this process are of the family, even if it records nothing itself.
    void add_parent(pid_t own_pid);

    /// Throws `std::runtime_error` if a profile is damaged.
    Moment look();
    /// Leaves out of later moments the processes that had ended by this time.
    void forget_ended_before(std::uint64_t time_ns);

    /// How many children's files were found only by their names, and held nothing.
    [[nodiscard]] std::size_t empty_children() const { return empty_children_; }

private:
    struct Entry {
        std::shared_ptr<OwnedFd> file; ///< Null once `last` is final.
        bool is_finished = false;
        std::shared_ptr<const profile::Snapshot> last{};
        std::uint64_t last_ns = 0;
    };

    void read_entries();
    void add_unseen_children();

    std::uint64_t start_ns_;
    std::mutex mutex_;
    std::map<FileId, Entry> entries_;
    std::map<std::string, OwnedFd> folders_; ///< By output.
    std::set<std::string> pids_;             ///< Of the family, as its processes know them.

    // These belong to the thread that looks.
    std::set<std::string> examined_;
    std::set<std::string> runs_;
    std::size_t empty_children_ = 0;
};

} // namespace opscope::cli
