// Merges profiles that a test has made by hand.
#pragma once

#include "profile/transform/merge.hpp"

namespace opscope::test {

inline profile::Profile merge(std::vector<profile::Profile> parts) {
    profile::Merger merger;
    for (profile::Profile& part : parts) {
        merger.add(std::move(part));
    }
    return std::move(merger).finish();
}

} // namespace opscope::test
