// The processes of a family, each recorded by its own recorder or sampled by us.
#pragma once

#include "cli/attach/inspected_process.hpp"
#include "cli/attach/live_profiles.hpp"
#include "remote/family.hpp"
#include "remote/sampled_process.hpp"

namespace opscope::cli {

class Members {
public:
    /// Which of the processes that are not recorded so far get another look for a VM or a recorder.
    enum class Examine : std::uint8_t { those_due, all };

    /// Finds the processes, and adds their profiles to `profiles`. Throws `std::runtime_error` if
    /// none can be recorded.
    Members(pid_t root, LiveProfiles& profiles);

    /// One profile cannot hold both a recorder's figures and samples from outside. So if any
    /// process has a recorder, none is sampled.
    [[nodiscard]] bool are_sampled() const { return are_sampled_; }
    [[nodiscard]] const std::string& title() const { return title_; }
    [[nodiscard]] bool has_root_ended() const { return has_root_ended_; }
    [[nodiscard]] bool is_any_paused() const { return is_any_paused_; }

    /// Takes in new processes and lets ended ones go.
    void update(Examine which);
    /// Asks paused runs to record, or to go on doing so.
    void renew_requests();
    void withdraw_requests();
    /// The title of a paused run that has yet to start or stop as asked; empty if there is none.
    [[nodiscard]] std::string still_switching() const;

    void sample(remote::CoreVisitor& visitor, const TickSchedule& schedule);
    void write_notes();

    /// What the profile lacks, in words for the user.
    [[nodiscard]] std::set<std::string> warnings() const;

private:
    struct Member {
        std::unique_ptr<InspectedProcess> inspected{}; ///< Null if we may not read it.
        std::unique_ptr<remote::SampledProcess> sampled{};
        std::optional<ProfileId> profile{};
        std::string refusal{}; ///< Why its VM, if it has one, is left out.
        unsigned updates = 0;  ///< How many have seen it.

        [[nodiscard]] bool is_recorded() const { return inspected && inspected->is_recorded(); }
        /// One that was seen only once or twice may have been about to load its recorder.
        [[nodiscard]] bool is_left_out() const {
            return !refusal.empty() && !profile && updates > 2;
        }
    };

    [[nodiscard]] remote::RecorderLink* link_of(const Member& member) const;
    void examine(pid_t pid, Member& member);
    void open_profile(Member& member);
    void let_go(Member& member);

    remote::Family family_;
    LiveProfiles& profiles_;
    std::map<pid_t, Member> members_;
    std::string title_;
    std::string lack_of_vm_; ///< The message for a root that has no VM.
    std::set<std::string> warnings_;
    bool are_sampled_ = true;
    bool is_first_update_ = true;
    bool has_root_ended_ = false;
    bool is_any_paused_ = false;
};

} // namespace opscope::cli
