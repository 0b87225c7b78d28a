#include "cli/attach/attachment.hpp"

#include "cli/attach/root_process.hpp"
#include "reports/text.hpp"
#include "runcore/record/clock.hpp"
#include "runcore/sample/prompt_wake.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>

namespace opscope::cli {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds between_updates = 50'000'000;

/// We keep two descriptors for each thread that we sample.
void raise_descriptor_limit() {
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/// Does what must come before the members are looked for, and returns `root`.
pid_t prepared_for(pid_t root) {
    raise_descriptor_limit();
    wait_until_loaded(root);
    return root;
}

void sleep_until(Nanoseconds time) {
    const timespec until{static_cast<time_t>(time / 1'000'000'000),
                         static_cast<long>(time % 1'000'000'000)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
}

} // namespace

Attachment::Attachment(pid_t root)
    : members_(prepared_for(root), profiles_), start_(profiles_.look()) {
    members_.renew_requests();
    thread_ = std::thread([this] { keep_recording(); });
    if (const std::string late = wait_for_switch(); !late.empty()) {
        const std::lock_guard lock(mutex_);
        warnings_.insert(late + " did not start to record at once. It is stopped, or in native "
                                "code that lets nothing else run: see opscope stack");
    }
}

void Attachment::keep_recording() try {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    ask_to_wake_promptly();
    remote::CoreVisitor visitor;
    TickSchedule schedule(1'000'000'000 / remote::sampling_rate);
    for (Nanoseconds next_update = 0; !is_stopping_ && !is_over_;) {
        std::unique_lock lock(mutex_);
        if (const Nanoseconds now = read_system_clock(CLOCK_MONOTONIC); now >= next_update) {
            next_update = now + between_updates;
            members_.update(Members::Examine::those_due);
            members_.renew_requests();
            is_over_ = members_.has_root_ended();
        }
        members_.sample(visitor, schedule);
        lock.unlock();
        const Nanoseconds now = read_system_clock(CLOCK_MONOTONIC);
        sleep_until(members_.are_sampled() ? schedule.next(now) : now + between_updates / 10);
    }
} catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    warnings_.insert(fmt::format("the recording ended early: {}", error.what()));
    is_over_ = true;
}

void Attachment::stop_thread() {
    is_stopping_ = true;
    if (thread_.joinable()) {
        thread_.join();
    }
}

std::string Attachment::wait_for_switch() {
    for (const auto deadline = std::chrono::steady_clock::now() + 1500ms;;
         std::this_thread::sleep_for(2ms)) {
        const std::lock_guard lock(mutex_);
        if (std::string late = members_.still_switching();
            late.empty() || std::chrono::steady_clock::now() > deadline) {
            return late;
        }
    }
}

Moment Attachment::look() {
    {
        const std::lock_guard lock(mutex_);
        members_.write_notes();
    }
    return profiles_.look();
}

Moment Attachment::finish() {
    stop_thread();
    members_.update(Members::Examine::all);
    members_.withdraw_requests();
    wait_for_switch();
    return look();
}

std::set<std::string> Attachment::warnings() {
    const std::lock_guard lock(mutex_);
    std::set<std::string> all = members_.warnings();
    all.insert(warnings_.begin(), warnings_.end());
    if (const std::size_t count = profiles_.empty_children();
        count > 0 && members_.is_any_paused()) {
        all.insert(fmt::format(
            "left out: {} that the paused run started, and that ended before being found",
            reports::counted(count, "program")));
    }
    return all;
}

} // namespace opscope::cli
