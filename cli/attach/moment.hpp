// What the profiles of several processes held at one moment, and the profile between two moments.
#pragma once

#include "profile/window/snapshot.hpp"

#include <sys/types.h>

#include <compare>
#include <memory>

namespace opscope::cli {

/// Tells the profiles of a moment apart.
struct ProfileId {
    dev_t device = 0;
    ino_t inode = 0;
    std::uint32_t pid = 0; ///< Of its writer, since a deleted file's inode is used again.

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied `0` for a pointer.
    auto operator<=>(const ProfileId&) const = default;
};

struct Moment {
    std::uint64_t time_ns = 0; ///< Since the epoch.
    std::map<ProfileId, std::shared_ptr<const profile::Snapshot>> snapshots;
};

/// Reads a profile that may still be growing. Throws `std::runtime_error` if it is damaged.
std::shared_ptr<const profile::Snapshot> take_snapshot(const std::string& path);

/// What happened between two moments, as a container that has a run for each process. It is empty
/// if nothing did.
std::string profile_between(const Moment& before, const Moment& after,
                            const std::set<std::string>& warnings);

} // namespace opscope::cli
