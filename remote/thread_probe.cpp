#include "remote/thread_probe.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>

namespace opscope::remote {
namespace {

OwnedFd open_thread_file(pid_t pid, pid_t thread, const char* name) {
    return OwnedFd(
        open(fmt::format("/proc/{}/task/{}/{}", pid, thread, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read_again(const OwnedFd& file) {
    std::array<char, 1024> bytes;
    const ssize_t size = pread(file.get(), bytes.data(), bytes.size(), 0);
    return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// The innermost frame may have gone on to another op.
bool is_same_stack(const RawStack& one, const RawStack& other) {
    return std::ranges::equal(one.frames, other.frames, [&](const RawFrame& a, const RawFrame& b) {
        return a.code == b.code && a.activation == b.activation &&
               (a.pc == b.pc || &a == &one.frames.front());
    });
}

} // namespace

ThreadProbe::ThreadProbe(Interpreter& interpreter, const VmThread& thread)
    : interpreter_(interpreter), state_(thread.state),
      id_(interpreter.process().thread_known_as(thread.id)),
      stat_file_(open_thread_file(interpreter.process().pid(), id_, "stat")),
      schedule_file_(open_thread_file(interpreter.process().pid(), id_, "schedstat")),
      memory_(interpreter.memory()), later_memory_(interpreter.memory()) {
    read_stat();
}

ThreadProbe::Outcome ThreadProbe::look(CoreVisitor& visitor, int attempts) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
        if (!has_run() && is_known_to_wait_) {
            return Outcome::unchanged;
        }
        is_known_to_wait_ = false;
        if (!read_stat()) {
            return Outcome::gone;
        }
        // A real-time thread would not let us onto its core.
        const int core = stat_.is_running() && !stat_.is_real_time ? stat_.core : -1;
        bool is_copied = false;
        visitor.run_on(core, [&] { is_copied = copy_whole_stack(); });
        if (is_copied && describe()) {
            is_known_to_wait_ = !stat_.is_running() && was_still_;
            return Outcome::read;
        }
        ++discarded_;
    }
    return interpreter_.process().is_gone() ? Outcome::gone : Outcome::unreadable;
}

// Whether the thread may have run since this was last asked. The last figure of `schedstat` counts
// its turns on a core. A kernel that keeps no such count lacks the file, or gives 0.
bool ThreadProbe::has_run() {
    const std::string figures = read_again(schedule_file_);
    const std::string before = std::exchange(turns_, figures.substr(figures.rfind(' ') + 1));
    return turns_ != before || !counts_turns();
}

bool ThreadProbe::counts_turns() const {
    return !turns_.empty() && turns_ != "0\n";
}

bool ThreadProbe::read_stat() {
    const std::optional<Stat> stat = Stat::parse(read_again(stat_file_));
    stat_ = stat.value_or(stat_);
    return stat.has_value();
}

void ThreadProbe::copy_stack() {
    stack_.frames.clear();
    stack_.is_truncated = false;
    memory_.refresh();
    interpreter_.reader().copy_stack(memory_, state_, stat_.is_running(), stack_);
}

// A thread that was off its core, and has had no turn since, has not touched its stack.
bool ThreadProbe::copy_whole_stack() try {
    const bool is_off_core = !stat_.is_running() || stat_.core == sched_getcpu();
    copy_stack();
    was_still_ = !has_run() && is_off_core;
    if (was_still_) {
        return true;
    }
    if (!stat_.is_running() && counts_turns()) {
        return false; // It has woken, so this is not the stack that it waited with.
    }
    const RawStack first = stack_;
    copy_stack();
    return is_same_stack(first, stack_);
} catch (const Unreadable&) {
    return false;
}

bool ThreadProbe::describe() try {
    later_memory_.refresh();
    memory_.fall_back_on(later_memory_);
    frames_ = interpreter_.reader().describe(memory_, state_, stack_);
    return true;
} catch (const Unreadable&) {
    return false;
}

} // namespace opscope::remote
