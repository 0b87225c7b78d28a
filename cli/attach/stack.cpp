// opscope stack: shows where each thread of a running process is now.
#include "cli/attach/inspected_process.hpp"
#include "cli/attach/root_process.hpp"
#include "cli/subcommands.hpp"
#include "remote/family.hpp"
#include "remote/thread_probe.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <iostream>
#include <thread>

namespace opscope::cli {
namespace {

using namespace std::chrono_literals;
using remote::ThreadProbe;
using reports::printable;

const char* state_of(const remote::Stat& thread) {
    if (thread.is_running()) {
        return "running";
    }
    return thread.state == 'T' || thread.state == 't' ? "stopped" : "waiting";
}

class StackPrinter {
public:
    explicit StackPrinter(InspectedProcess& inspected)
        : inspected_(inspected), interpreter_(inspected.open_interpreter(false)) {}

    std::string text() {
        const pid_t pid = inspected_.process().pid();
        std::string text =
            fmt::format("process {}: {}\n", pid, printable(remote::command_line_of(pid)));
        const std::vector<remote::VmThread> threads = listed_threads();
        if (threads.empty()) {
            text += "  It runs no guest code now.\n";
        }
        for (const remote::VmThread& thread : threads) {
            text += text_of(thread);
        }
        for (const std::string& warning : interpreter_.blind_spots()) {
            warn(warning);
        }
        return text;
    }

private:
    static constexpr int attempts = 50;

    /// In the order of their ids, which is usually that of their starts.
    std::vector<remote::VmThread> listed_threads() {
        for (int attempt = 1;; ++attempt) {
            try {
                std::vector<remote::VmThread> threads = interpreter_.threads();
                std::ranges::stable_sort(threads, {}, &remote::VmThread::id);
                return threads;
            } catch (const remote::Unreadable& error) {
                if (attempt == attempts) {
                    throw std::runtime_error(fmt::format("cannot list the threads of {}: {}",
                                                         inspected_.process().title(),
                                                         error.what()));
                }
            }
        }
    }

    /// A paused recorder keeps no stack. If the VM has no reader of its own, the run is therefore
    /// asked to record for a moment.
    ThreadProbe::Outcome look(ThreadProbe& probe) {
        ThreadProbe::Outcome outcome = probe.look(visitor_, attempts);
        while (interpreter_.reads_recorder() && inspected_.link()->page().takes_requests != 0 &&
               outcome != ThreadProbe::Outcome::gone && probe.frames().empty() &&
               std::chrono::steady_clock::now() < deadline_) {
            inspected_.link()->request();
            std::this_thread::sleep_for(2ms);
            outcome = probe.look(visitor_, attempts);
        }
        return outcome;
    }

    std::string text_of(const remote::VmThread& thread) {
        ThreadProbe probe(interpreter_, thread);
        const ThreadProbe::Outcome outcome = look(probe);
        if (outcome == ThreadProbe::Outcome::gone) {
            return {};
        }
        const std::string text = fmt::format("\nthread {} ({}): {}\n", probe.id(),
                                             printable(thread.name), state_of(probe.stat()));
        if (outcome == ThreadProbe::Outcome::unreadable) {
            return text + "  Its stack changed each time that it was read.\n";
        }
        return text + frames_of(probe) + remark_on(probe);
    }

    std::string remark_on(const ThreadProbe& probe) const {
        if (probe.is_truncated()) {
            return fmt::format("  The stack is deeper than these {} frames.\n",
                               reports::grouped(remote::depth_limit));
        }
        if (probe.frames().empty()) {
            return interpreter_.reads_recorder() && inspected_.link()->page().is_paused != 0
                       ? "  Its stack is unknown: the run is paused, and no op has run since we "
                         "asked.\n"
                       : "  It is in no guest code.\n";
        }
        return interpreter_.reads_recorder() && inspected_.link()->page().follows_calls == 0
                   ? "  This is the stack of its last sample.\n"
                   : "";
    }

    /// Three or more equal frames in a row are shown as one, with a count.
    std::string frames_of(const ThreadProbe& probe) {
        std::vector<std::pair<std::string, std::size_t>> rows;
        for (const remote::Frame& frame : probe.frames()) {
            if (std::string row = row_of(frame); rows.empty() || rows.back().first != row) {
                rows.emplace_back(std::move(row), 0);
            } else {
                ++rows.back().second;
            }
        }
        std::string text;
        for (const auto& [row, repeats] : rows) {
            text += repeats < 2 ? (repeats == 0 ? row : row + row)
                                : fmt::format("{}  ... and {} more of the same\n", row,
                                              reports::grouped(repeats));
        }
        return text;
    }

    std::string row_of(const remote::Frame& frame) {
        const std::string native =
            frame.native.empty() ? "" : fmt::format("  {}  native\n", printable(frame.native));
        if (!frame.site) {
            return fmt::format("  {}  {}, at an unknown line\n", printable(frame.function.name),
                               printable(frame.function.file));
        }
        const std::string file(frame.site->file.empty() ? frame.function.file : frame.site->file);
        const auto [lines, is_new] = lines_.try_emplace(file);
        if (is_new) {
            lines->second = reports::split_lines(interpreter_.source(file));
        }
        const std::size_t index = frame.site->line - std::size_t{1};
        const std::string source =
            index < lines->second.size()
                ? reports::printable_source(reports::trimmed(lines->second[index]))
                : "";
        constexpr std::size_t longest_source = 200;
        return fmt::format(
            "{}  {}  {}:{}  {}\n{}", native, printable(frame.function.name), printable(file),
            frame.site->line, printable(frame.site->op),
            source.empty() ? "" : "      " + reports::clip_end(source, longest_source) + '\n');
    }

    InspectedProcess& inspected_;
    remote::Interpreter& interpreter_;
    remote::CoreVisitor visitor_;
    std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + 300ms;
    std::map<std::string, std::vector<std::string_view>> lines_;
};

int stack(const Arguments& arguments) {
    remote::Family family(pid_operand(arguments));
    wait_until_loaded(family.root());
    const std::string title = InspectedProcess(family.root()).process().title();
    std::string lack_of_vm = title + " has ended";
    std::vector<std::string> refusals;
    bool has_shown = false;
    for (const pid_t pid : family.scan()) {
        try {
            InspectedProcess inspected(pid);
            const std::string text = StackPrinter(inspected).text();
            std::cout << (std::exchange(has_shown, true) ? "\n" : "") << text;
        } catch (const NoVm& error) {
            lack_of_vm = pid == family.root() ? error.what() : lack_of_vm;
        } catch (const std::runtime_error& error) {
            if (remote::Stat::of(pid)) {
                refusals.emplace_back(error.what());
            }
        }
    }
    if (!has_shown) {
        throw std::runtime_error(refusals.empty() ? lack_of_vm : refusals.front());
    }
    for (const std::string& refusal : refusals) {
        warn(as_left_out(refusal));
    }
    return 0;
}

} // namespace

Command stack_command() {
    return {"opscope stack",
            "Show where each thread of a running process and its children is now.",
            "PID",
            {"opscope stack 4242"},
            {},
            stack};
}

} // namespace opscope::cli
