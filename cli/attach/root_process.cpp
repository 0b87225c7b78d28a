#include "cli/attach/root_process.hpp"

#include "cli/attach/inspected_process.hpp"
#include "profile/read/parse.hpp"
#include "remote/family.hpp"

#include <fmt/format.h>

#include <thread>

namespace opscope::cli {
namespace {

/// Whether the process is `opscope run`, or was started by it.
bool is_part_of_run(pid_t pid) {
    using namespace std::string_literals;
    const std::string command = remote::read_proc_file(pid, "cmdline");
    return remote::read_proc_file(pid, "environ").find("OPSCOPE_RUN=") != std::string::npos ||
           command.find("opscope\0run\0"s) != std::string::npos;
}

bool is_loading(remote::Family& family) {
    constexpr std::uint64_t to_load_recorder_ns = 3'000'000'000;
    constexpr std::uint64_t to_load_vm_ns = 1'000'000'000;
    if (const auto root = remote::Stat::of(family.root());
        !root || root->age_ns() > to_load_recorder_ns) {
        return false;
    }
    bool is_run = false;
    bool is_young = false;
    bool has_vm = false;
    for (const pid_t pid : family.scan()) {
        const auto stat = remote::Stat::of(pid);
        try {
            const InspectedProcess inspected(pid);
            if (inspected.link()) {
                return false;
            }
            is_run = is_run || is_part_of_run(pid);
            is_young = is_young || (stat && stat->age_ns() < to_load_vm_ns);
            has_vm = has_vm || inspected.has_known_vm();
        } catch (const std::runtime_error&) { // The command reports this when it reads the process.
        }
    }
    return is_run || (is_young && !has_vm);
}

} // namespace

pid_t pid_operand(const Arguments& arguments) {
    if (arguments.operands.size() != 1) {
        throw UsageError("give the id of one process");
    }
    const auto pid = profile::parsed<std::uint32_t>(arguments.operands.front());
    if (!pid || *pid == 0 || *pid > INT32_MAX) {
        throw UsageError(fmt::format("'{}' is not a process id: ps and pgrep show those",
                                     arguments.operands.front()));
    }
    return static_cast<pid_t>(*pid);
}

void wait_until_loaded(pid_t root) {
    for (remote::Family family(root); is_loading(family);) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace opscope::cli
