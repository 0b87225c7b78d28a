// Holds the profiles that a family of processes is writing, and reads them at chosen moments.
#pragma once

#include "cli/attach/moment.hpp"
#include "emitters/io/owned_descriptor.hpp"
#include "profile/read/read.hpp"

#include <mutex>

namespace opscope::cli {

/// One thread tells it of processes while another reads their profiles. A large profile takes long
/// to read, so no lock is held meanwhile.
class LiveProfiles {
public:
    LiveProfiles();

    ProfileId add(OwnedFd file);
    /// Notes that the profile's process has ended.
    void finish(ProfileId id);

    /// A child that lives for less than 50 ms may never be seen, but it leaves a file whose name
    /// begins with `output`. `folder` is our path to the folder that holds it.
    void watch_for_children(const std::string& folder, const std::string& output);
    /// Takes the children of this process for part of the family, even if it records nothing
    /// itself.
    void add_parent(pid_t own_pid);

    // The rest are for the thread that reads. They throw `std::runtime_error` if a profile is
    // damaged.

    Moment look();
    /// Reads the profiles of ended processes for the last time, and frees their descriptors.
    void close_finished();
    /// Leaves out of later moments the processes that had ended by this time.
    void forget_ended_before(std::uint64_t time_ns);

    /// How many children's files were found only by their names, and held nothing.
    [[nodiscard]] std::size_t empty_children() const { return empty_children_; }

private:
    using Files = std::map<ProfileId, std::shared_ptr<const OwnedFd>>;

    struct Ended {
        std::shared_ptr<const profile::Snapshot> snapshot;
        std::uint64_t read_ns = 0; ///< Since the epoch.
    };

    struct FoundFile {
        std::string path;
        profile::Notes notes;
    };

    std::shared_ptr<const profile::Snapshot> read(const OwnedFd& file);
    const Ended& keep_as_ended(ProfileId id, const OwnedFd& file);
    std::multimap<std::uint64_t, FoundFile> find_new_files();
    bool join_family(profile::Notes& notes);
    void add_unseen_children(Moment& moment);

    const std::uint64_t start_ns_;

    std::mutex mutex_; ///< Guards the next four.
    Files growing_;
    Files finished_;
    std::map<std::string, std::shared_ptr<const OwnedFd>> folders_; ///< By output.
    std::set<std::string> pids_; ///< Of the family, as its processes know them.

    std::map<ProfileId, Ended> ended_;
    std::set<std::string> examined_paths_;
    std::set<std::string> run_ids_;
    std::size_t empty_children_ = 0;
};

} // namespace opscope::cli
