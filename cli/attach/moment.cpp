#include "cli/attach/moment.hpp"

#include "profile/read/read.hpp"
#include "profile/window/window.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace opscope::cli {

using profile::Snapshot;

// A read fails if it meets a record that the process is just adding, so it is tried again.
std::shared_ptr<const Snapshot> take_snapshot(const std::string& path) {
    constexpr int attempts = 5;
    for (int attempt = 1;; ++attempt) {
        try {
            profile::Input input = profile::open_file(path);
            return std::make_shared<Snapshot>(Snapshot::read(input));
        } catch (const profile::BadInput& error) {
            if (std::error_code unknown; attempt == attempts) {
                throw std::runtime_error(
                    fmt::format("{}: {}", std::filesystem::weakly_canonical(path, unknown).string(),
                                error.what()));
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

} // namespace opscope::cli
