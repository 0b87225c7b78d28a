#include "remote/refusal.hpp"

#include "remote/proc_files.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace opscope::remote {
namespace {

bool has_ptrace_capability() {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> sets{};
    return syscall(SYS_capget, &header, sets.data()) == 0 &&
           (sets[0].effective & CAP_TO_MASK(CAP_SYS_PTRACE)) != 0;
}

std::string name_of_user(uid_t user) {
    const passwd* entry = getpwuid(user);
    return entry ? entry->pw_name : std::to_string(user);
}

} // namespace

Obstacles Obstacles::of(pid_t pid, int error) {
    Obstacles found{
        .error = error, .own_user = geteuid(), .may_trace_any = has_ptrace_capability()};
    const std::string status = read_proc_file(pid, "status");
    found.its_user = found.own_user;
    for (const long user : status_numbers(status, "Uid")) {
        found.its_user = user == found.own_user ? found.its_user : static_cast<uid_t>(user);
    }
    found.has_memory = !status_numbers(status, "VmSize").empty();
    // The files of a process that forbids tracing belong to root.
    struct stat memory {};
    found.is_dumpable = stat(fmt::format("/proc/{}/mem", pid).c_str(), &memory) != 0 ||
                        memory.st_uid == found.its_user;
    std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> found.ptrace_scope;
    return found;
}

std::string explain(const Obstacles& obstacles) {
    constexpr const char* in_container = "In a container, start that with --cap-add SYS_PTRACE, or "
                                         "run opscope outside it, with the pid that it has there";
    if (!obstacles.has_memory) {
        return "it has ended, or is a thread of the kernel";
    }
    if (obstacles.ptrace_scope >= 3) {
        return "kernel.yama.ptrace_scope is 3, which forbids that until the next boot. Use opscope "
               "run, and opscope report on its profile while it runs";
    }
    if (!obstacles.may_trace_any && obstacles.own_user == 0) {
        return fmt::format("root lacks the capability CAP_SYS_PTRACE here. {}", in_container);
    }
    if (!obstacles.may_trace_any && obstacles.its_user != obstacles.own_user) {
        return fmt::format("it belongs to another user, {}. Run opscope as that user, or with sudo",
                           name_of_user(obstacles.its_user));
    }
    if (!obstacles.may_trace_any && !obstacles.is_dumpable) {
        return "it has changed its user, or has asked not to be traced, so only root may. Run "
               "opscope with sudo";
    }
    if (!obstacles.may_trace_any && obstacles.ptrace_scope > 0) {
        return fmt::format(
            "kernel.yama.ptrace_scope is {}, so only root may. Run opscope with sudo, "
            "or allow it with: sudo sysctl kernel.yama.ptrace_scope=0",
            obstacles.ptrace_scope);
    }
    return fmt::format("{}. A seccomp filter or a security module may forbid process_vm_readv. {}",
                       std::generic_category().message(obstacles.error), in_container);
}

std::string no_such_process(pid_t pid) {
    return std::filesystem::exists(fmt::format("/proc/{}", pid))
               ? fmt::format("process {} has ended", pid)
               : fmt::format("there is no process {}. One in a container has another pid outside "
                             "it: give the one that ps shows here",
                             pid);
}

} // namespace opscope::remote
