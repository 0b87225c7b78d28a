// Finds the file that a call is made in. Under `#line` that is not the caller's own.
#pragma once

#include "profile/profile.hpp"

#include <tuple>

namespace opscope::profile {

class CallFiles {
public:
    /// The profile must outlive it.
    explicit CallFiles(const Profile& profile) : profile_(profile) {
        for (const Site& site : profile.sites) {
            if (site.file != profile.functions[site.function].file) {
                foreign_[{site.function, site.line, site.offset}] = site.file;
            }
        }
    }

    /// The call has a caller.
    [[nodiscard]] Index of(const Call& call) const {
        const auto found = foreign_.find({call.place(), call.line, call.offset});
        return found == foreign_.end() ? profile_.functions[call.place()].file : found->second;
    }

private:
    const Profile& profile_;
    std::map<std::tuple<Index, std::uint32_t, std::uint32_t>, Index> foreign_;
};

} // namespace opscope::profile
