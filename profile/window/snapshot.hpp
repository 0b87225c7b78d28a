// All that one process's totals held at some moment.
#pragma once

#include "emitters/container.hpp"
#include "profile/read/input.hpp"
#include "profile/window/records.hpp"

#include <map>
#include <set>

namespace opscope::profile {

struct Snapshot {
    struct Thread {
        std::string name;
        std::uint64_t start_ns = 0; ///< Since the epoch.
        Records records;
    };

    /// Of the input's first run. Throws `BadInput`.
    static Snapshot read(Input& input);
    /// As a whole container.
    [[nodiscard]] std::string bytes() const;

    /// Empty, or 0, if there is no such note.
    [[nodiscard]] std::string note(const std::string& key) const;
    [[nodiscard]] std::uint64_t number_noted(const std::string& key) const;

    container::Status status;
    bool has_ended = false;
    std::map<std::string, std::string> notes;
    std::set<std::string> warnings;
    std::map<std::string, std::string, std::less<>> sources;
    std::map<std::uint32_t, Thread> threads;
};

} // namespace opscope::profile
