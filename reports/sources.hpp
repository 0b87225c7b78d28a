// Finds a line's text in the sources that a profile kept.
#pragma once

#include "profile/profile.hpp"

#include <string_view>
#include <vector>

namespace opscope::reports {

/// Fills in the sources that the profile did not keep from the files as they are now, and notes
/// that it did, for `caveats`.
void add_sources_from_disk(profile::Profile& profile);

bool has_sources_from_disk(const profile::Profile& profile);

/// Splits a file when it is first asked for. The profile must outlive it.
class Sources {
public:
    explicit Sources(const profile::Profile& profile)
        : files_(&profile.files), lines_(profile.files.size()) {}

    const std::vector<std::string_view>& lines(profile::Index file);

    /// Raw bytes; empty if the source was not kept or has no such line.
    std::string_view line(profile::Index file, std::uint32_t number);

private:
    const std::vector<profile::File>* files_;
    std::vector<std::vector<std::string_view>> lines_;
};

} // namespace opscope::reports
