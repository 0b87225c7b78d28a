// Keeps a running process and its descendants recorded, on a thread of its own.
#pragma once

#include "cli/attach/members.hpp"

#include <atomic>
#include <thread>

namespace opscope::cli {

class Attachment {
public:
    /// Returns once they are being recorded. Throws `std::runtime_error`, with the cause and what
    /// to do.
    explicit Attachment(pid_t root);
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;
    ~Attachment() { stop_thread(); }

    /// Such as `process 812 (gunicorn)`.
    [[nodiscard]] const std::string& title() const { return members_.title(); }
    [[nodiscard]] bool is_from_outside() const { return members_.are_sampled(); }
    /// Whether the root has ended, or the recording has failed.
    [[nodiscard]] bool is_over() const { return is_over_; }

    [[nodiscard]] const Moment& start() const { return start_; }
    Moment look();
    /// Call this or `look` now and then, or each process that ends keeps a descriptor open.
    void close_finished() { profiles_.close_finished(); }
    void forget_ended_before(const Moment& moment) {
        profiles_.forget_ended_before(moment.time_ns);
    }
    /// Lets paused runs pause again, and then looks.
    Moment finish();

    /// What the profile lacks, in words for the user.
    std::set<std::string> warnings();

private:
    void keep_recording();
    void stop_thread();
    /// Waits for paused runs to start or stop recording, as they were asked to. Returns the title
    /// of one that did not in time, or else an empty string.
    std::string wait_for_switch();

    LiveProfiles profiles_;
    std::mutex mutex_; ///< Guards `members_` and `warnings_`.
    Members members_;
    std::set<std::string> warnings_;
    Moment start_;
    std::atomic<bool> is_over_{false};
    std::atomic<bool> is_stopping_{false};
    std::thread thread_;
};

} // namespace opscope::cli
