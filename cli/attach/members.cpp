#include "cli/attach/members.hpp"

#include <fmt/format.h>

#include <bit>

namespace opscope::cli {
namespace {

/// A process may load its VM or its recorder at any time, but most do so at once. So the looks at
/// it grow rarer, down to one in 64 updates.
bool is_due_for_a_look(unsigned updates) {
    return std::has_single_bit(updates) || updates % 64 == 0;
}

bool has_recorder(pid_t pid) try {
    return InspectedProcess(pid).is_recorded();
} catch (const std::runtime_error&) {
    return false;
}

} // namespace

Members::Members(pid_t root, LiveProfiles& profiles)
    : family_(root), profiles_(profiles),
      title_(InspectedProcess(family_.root()).process().title()) {
    are_sampled_ = std::ranges::none_of(family_.scan(), has_recorder);
    update(Examine::all);
    is_first_update_ = false;
    if (std::ranges::any_of(members_, [](const auto& each) {
            return each.second.sampled || each.second.is_recorded();
        })) {
        return;
    }
    const auto refused = std::ranges::find_if(
        members_, [](const auto& each) { return !each.second.refusal.empty(); });
    throw std::runtime_error(refused != members_.end() ? refused->second.refusal
                             : lack_of_vm_.empty()     ? title_ + " has ended"
                                                       : lack_of_vm_);
}

void Members::update(Examine which) {
    const std::vector<pid_t> alive = family_.scan();
    has_root_ended_ = alive.empty() || alive.front() != family_.root();
    for (auto each = members_.begin(); each != members_.end();) {
        auto& [pid, member] = *each;
        if (std::ranges::count(alive, pid) == 0 ||
            (member.inspected && member.inspected->process().is_gone())) {
            let_go(member);
            each = members_.erase(each);
        } else {
            ++each;
        }
    }
    for (const pid_t pid : alive) {
        Member& member = members_[pid];
        const bool is_due = is_due_for_a_look(++member.updates) || which == Examine::all;
        if (is_due && !member.sampled && !member.is_recorded()) {
            examine(pid, member);
        }
        if (link_of(member) && !member.profile) {
            open_profile(member);
        }
    }
}

/// Null unless the window is cut from the member's own recorder.
remote::RecorderLink* Members::link_of(const Member& member) const {
    return !are_sampled_ && member.is_recorded() ? member.inspected->link() : nullptr;
}

void Members::examine(pid_t pid, Member& member) try {
    member.refusal.clear();
    member.inspected = std::make_unique<InspectedProcess>(pid);
    InspectedProcess& inspected = *member.inspected;
    profiles_.add_parent(inspected.process().own_pid());
    if (!are_sampled_ && inspected.is_recorded()) {
        const AttachPage& page = inspected.link()->page();
        is_any_paused_ = is_any_paused_ || page.takes_requests != 0;
        if (page.is_paused != 0 && page.takes_requests == 0) {
            warnings_.insert(
                inspected.process().title() +
                " is paused, and only a process under opscope run can be made to record");
        } else if (const auto stat = remote::Stat::of(pid);
                   page.is_paused != 0 && !is_first_update_ && stat && !stat->is_fork) {
            warnings_.insert("a program that a paused run starts is paused too until it is found, "
                             "so up to its first 0.1 s is missing");
        }
        return;
    }
    if (inspected.is_recorded()) {
        throw std::runtime_error(inspected.process().title() +
                                 " has a recorder, which the others lack: attach to it by itself");
    }
    remote::Interpreter& interpreter = inspected.open_interpreter(true);
    if (!are_sampled_) {
        throw std::runtime_error(
            inspected.process().title() +
            " does not record totals, as the others do: attach to it by itself");
    }
    member.sampled = std::make_unique<remote::SampledProcess>(interpreter);
    member.profile = profiles_.add(member.sampled->open_profile());
} catch (const NoVm& error) {
    lack_of_vm_ = pid == family_.root() ? error.what() : lack_of_vm_;
} catch (const std::runtime_error& error) {
    member.refusal = remote::Stat::of(pid) ? error.what() : "";
}

void Members::open_profile(Member& member) {
    const remote::RecorderLink& link = *member.inspected->link();
    const std::filesystem::path output = link.output();
    profiles_.watch_for_children(member.inspected->process().path_of(output.parent_path()), output);
    if (OwnedFd file = link.open_profile()) {
        member.profile = profiles_.add(std::move(file));
    } else if (const auto stat = remote::Stat::of(member.inspected->process().pid());
               stat && !stat->is_fork) { // A fork has no file until it runs an op.
        member.refusal = fmt::format("the profile of {} has been deleted, or we may not read it",
                                     member.inspected->process().title());
    }
}

void Members::let_go(Member& member) {
    if (member.sampled) {
        member.sampled->write_notes();
        member.sampled.reset(); // Its profile must be complete before the last read.
    }
    if (member.profile) {
        profiles_.finish(*member.profile);
    }
    if (member.is_left_out()) {
        constexpr std::size_t most_warnings = 10;
        warnings_.insert(as_left_out(warnings_.size() < most_warnings
                                         ? member.refusal
                                         : "further processes, which have ended"));
    }
}

void Members::renew_requests() {
    for (auto& [pid, member] : members_) {
        if (remote::RecorderLink* link = link_of(member); link && !link->request()) {
            warnings_.insert("opscope was held up for over a second, and the paused run did not "
                             "record meanwhile");
        }
    }
}

void Members::withdraw_requests() {
    for (auto& [pid, member] : members_) {
        if (remote::RecorderLink* link = link_of(member)) {
            link->withdraw_request();
        }
    }
}

std::string Members::still_switching() const {
    for (const auto& [pid, member] : members_) {
        if (const remote::RecorderLink* link = link_of(member); link && link->is_switching()) {
            return member.inspected->process().title();
        }
    }
    return {};
}

void Members::sample(remote::CoreVisitor& visitor, const TickSchedule& schedule) {
    for (auto& [pid, member] : members_) {
        if (member.sampled) {
            member.sampled->tick(visitor, schedule);
        }
    }
}

void Members::write_notes() {
    for (auto& [pid, member] : members_) {
        if (member.sampled) {
            member.sampled->write_notes();
        }
    }
}

std::set<std::string> Members::warnings() const {
    std::set<std::string> all = warnings_;
    for (const auto& [pid, member] : members_) {
        if (member.is_left_out()) {
            all.insert(as_left_out(member.refusal));
        }
    }
    return all;
}

} // namespace opscope::cli
