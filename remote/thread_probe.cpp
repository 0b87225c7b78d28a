#include "remote/thread_probe.hpp"

#include <fcntl.h>
#include <fmt/core.h>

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
      memory_(interpreter.memory()) {
    read_stat();
}

ThreadProbe::Outcome ThreadProbe::look(CoreVisitor& visitor, int attempts) {
    if (!stat_.is_running() && !has_run() && is_known_to_wait_) {
        return Outcome::unchanged;
    }
    is_known_to_wait_ = false;
    // Its core is that of the last look. A real-time thread would not let us onto that.
    for (bool may_follow = true; attempts > 0;) {
        const int core = stat_.is_real_time ? -1 : stat_.core;
        bool exists = false;
        bool has_moved = false;
        bool is_copied = false;
        visitor.run_on(core, [&] {
            exists = read_stat();
            has_moved = may_follow && stat_.is_running() && stat_.core != core;
            is_copied = exists && !has_moved && copy_twice();
        });
        if (!exists) {
            return Outcome::gone;
        }
        if (is_copied && describe()) {
            is_known_to_wait_ = !stat_.is_running();
            return Outcome::read;
        }
        may_follow = !has_moved;
        attempts -= has_moved ? 0 : 1;
        discarded_ += has_moved ? 0 : 1;
    }
    return interpreter_.process().is_gone() ? Outcome::gone : Outcome::unreadable;
}

// A kernel that keeps no such figures has no such file, or gives zeros.
bool ThreadProbe::has_run() {
    const std::string before = std::exchange(schedule_, read_again(schedule_file_));
    return schedule_ != before || schedule_.empty() || schedule_.starts_with("0 ");
}

bool ThreadProbe::read_stat() {
    const std::optional<Stat> stat = Stat::parse(read_again(stat_file_));
    stat_ = stat.value_or(stat_);
    return stat.has_value();
}

bool ThreadProbe::copy_twice() try {
    for (RawStack* stack : {&stack_, &again_}) {
        stack->frames.clear();
        stack->is_truncated = false;
        memory_.refresh();
        interpreter_.reader().copy_stack(memory_, state_, stat_.is_running(), *stack);
    }
    std::swap(stack_, again_); // The cache holds the memory of the second.
    return is_same_stack(stack_, again_);
} catch (const Unreadable&) {
    return false;
}

bool ThreadProbe::describe() try {
    memory_.keep_no_more();
    frames_ = interpreter_.reader().describe(memory_, state_, stack_);
    return true;
} catch (const Unreadable&) {
    return false;
}

} // namespace opscope::remote
