#include "cli/attach/subject.hpp"

#include "cli/launch/launcher.hpp"
#include "profile/read/parse.hpp"
#include "remote/family.hpp"

#include <fmt/format.h>

#include <thread>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

const Launcher* launcher_of(const remote::Symbols& symbols, const remote::RecorderLink* link) {
    const auto found = std::ranges::find_if(launchers(), [&](const Launcher& each) {
        return (!link || link->language() == each.language.name) && symbols.find(each.vm_symbol);
    });
    return found == launchers().end() ? nullptr : &*found;
}

/// A host has one for each version of its VM, or none if the recorder's own stacks will do.
std::set<fs::path> readers_of(const Launcher& launcher) {
    std::set<fs::path> found;
    std::error_code missing;
    for (const fs::path& path : fs::directory_iterator(modules_of(launcher), missing)) {
        if (path.filename().string().starts_with("opscope-reader.") && path.extension() == ".so") {
            found.insert(path);
        }
    }
    return found;
}

/// Each refuses a VM that it was not built for.
void load_fitting_reader(remote::Interpreter& interpreter, const std::set<fs::path>& readers,
                         std::string refusal) {
    for (const fs::path& module : readers) {
        try {
            return interpreter.load_reader(module);
        } catch (const remote::Unreadable& error) {
            refusal = fmt::format("cannot be read: {}", error.what());
        } catch (const std::runtime_error& error) {
            refusal = error.what();
        }
    }
    throw std::runtime_error(interpreter.process().title() + ' ' + refusal);
}

std::string how_to_start(const remote::Process& process) {
    return fmt::format(
        "Start it like this, which records nothing until you attach:\n  opscope run --paused {}",
        remote::command_line_of(process.pid()));
}

[[noreturn]] void refuse_unknown(const remote::Process& process, const remote::Symbols& symbols) {
    if (!symbols.lost_library().empty()) {
        throw std::runtime_error(fmt::format(
            "{} uses {}, which has been replaced since: restart it, or run opscope with sudo",
            process.title(), symbols.lost_library()));
    }
    throw NoVm(fmt::format(
        "{} has no interpreter that can be read from outside, and does not run under opscope run. "
        "If it embeds libopscope, or starts interpreters, it can be attached. {}",
        process.title(), how_to_start(process)));
}

/// Whether it is under `opscope run`, or is that, and has no recorder so far.
bool awaits_recorder(pid_t pid) {
    using namespace std::string_literals;
    const std::string command = remote::read_proc_file(pid, "cmdline");
    return remote::read_proc_file(pid, "environ").find("OPSCOPE_RUN=") != std::string::npos ||
           command.find("opscope\0run\0"s) != std::string::npos;
}

bool is_loading(remote::Family& family) {
    constexpr std::uint64_t to_load_recorder_ns = 3'000'000'000;
    constexpr std::uint64_t to_load_vm_ns = 1'000'000'000;
    bool is_run = false;
    bool is_young = false;
    bool has_vm = false;
    for (const pid_t pid : family.scan()) {
        const auto stat = remote::Stat::of(pid);
        try {
            const Subject subject(pid);
            if (subject.link() ||
                (stat && pid == family.root() && stat->age_ns() > to_load_recorder_ns)) {
                return false;
            }
            is_run = is_run || awaits_recorder(pid);
            is_young = is_young || (stat && stat->age_ns() < to_load_vm_ns);
            has_vm = has_vm || launcher_of(remote::Symbols(subject.process()), nullptr);
        } catch (const std::runtime_error&) { // Whoever looks next is told why.
        }
    }
    return is_run || (is_young && !has_vm);
}

} // namespace

bool Subject::is_recorded() const {
    return link_ && link_->page().writes_totals != 0;
}

remote::Interpreter& Subject::open_interpreter(bool for_sampling) {
    remote::Symbols symbols(process_);
    const Launcher* launcher = launcher_of(symbols, link_.get());
    const bool is_sampled = launcher && launcher->is_sampled_from_outside;
    if (!link_ && !launcher) {
        refuse_unknown(process_, symbols);
    }
    if (!link_ && !is_sampled) {
        throw std::runtime_error(
            fmt::format("{} runs {}, which can be attached only under opscope run. {}",
                        process_.title(), launcher->language.title, how_to_start(process_)));
    }
    if (for_sampling && !is_sampled) {
        throw std::runtime_error(
            fmt::format("{} does not record totals to a file, which is what a window is cut from: "
                        "run it without -f, and with a file for -o",
                        process_.title()));
    }
    remote::Interpreter& interpreter = interpreter_.emplace(
        process_, link_.get(), std::move(symbols), launcher ? &launcher->language : nullptr);
    if (const std::set<fs::path> readers = launcher ? readers_of(*launcher) : std::set<fs::path>();
        is_sampled || !readers.empty()) {
        load_fitting_reader(interpreter, readers,
                            fmt::format("runs {}, and this opscope was built without that host",
                                        launcher->language.title));
    }
    return interpreter;
}

std::string as_left_out(const std::string& refusal) {
    return "left out: " + refusal.substr(0, refusal.find(". Start it"));
}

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
    for (remote::Family family(root); remote::Stat::of(root) && is_loading(family);) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace opscope::cli
