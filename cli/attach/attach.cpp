// opscope attach: records a window of time in the life of a running process.
#include "cli/attach/attachment.hpp"
#include "cli/attach/root_process.hpp"
#include "cli/attach/stop_signals.hpp"
#include "cli/output_file.hpp"
#include "cli/subcommands.hpp"
#include "emitters/io/file_lock.hpp"
#include "profile/read/read.hpp"
#include "reports/text.hpp"
#include "reports/views/summary.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <iostream>

namespace opscope::cli {
namespace {

std::string chosen_output(const Arguments& arguments) {
    std::string path = arguments.text("output").value_or(fmt::format("opscope.out.{}", getpid()));
    // To test the lock of a FIFO would wait for a writer.
    if (std::error_code missing;
        std::filesystem::is_regular_file(path, missing) && is_being_recorded(path)) {
        throw std::runtime_error(
            path + " is the profile of a run that is still going: give -o another file");
    }
    check_output(path, {});
    return path;
}

int attach(const Arguments& arguments) {
    const pid_t pid = pid_operand(arguments);
    const std::string path = chosen_output(arguments);
    const std::optional<double> seconds = arguments.get<double>("duration");
    StopSignals stop(seconds);
    std::signal(SIGPIPE, SIG_IGN); // The profile is written even if no one reads the summary.
    Attachment attachment(pid);
    stop.start_clock();
    std::cerr << fmt::format(
        "opscope: {} {}{} {}\n", attachment.is_from_outside() ? "sampling" : "recording",
        reports::printable(attachment.title()), attachment.is_from_outside() ? " from outside" : "",
        seconds ? fmt::format("for {} s.", *seconds) : "until Ctrl-C.");
    while (!stop.wait() && !attachment.is_over()) {
        attachment.close_finished();
    }
    const Moment end = attachment.finish();
    const std::set<std::string> warnings = attachment.warnings();
    const std::string bytes = profile_between(attachment.start(), end, warnings);
    if (bytes.empty()) {
        std::ranges::for_each(warnings, warn);
        throw std::runtime_error(
            fmt::format("{} ran no code that could be recorded in that time, so no profile is "
                        "written. To see where it waits: opscope stack {}",
                        attachment.title(), pid));
    }
    if (std::error_code missing; std::filesystem::is_fifo(path, missing)) {
        stop.let_through(); // Its reader may never come.
    }
    write_output(path, {}, [&](std::ostream& out) { out << bytes; });
    const profile::Profile profile = profile::read_bytes(bytes, path, {.compensate = true});
    std::ranges::for_each(profile.warnings, warn);
    std::cerr << reports::summary(profile, {&path, 1}, reports::Terminal::of(STDERR_FILENO));
    return 0;
}

} // namespace

Command attach_command() {
    return {"opscope attach",
            "Record a process that is already running, and its children.",
            "[OPTION...] PID",
            {"opscope attach --duration 10 4242", "opscope attach -o busy.opscope 4242"},
            {{"duration", seconds(),
              "stop after this long, and not only at Ctrl-C or the end of the process"},
             {"output,o", text("FILE"), "where the profile goes (default: opscope.out.PID)"}},
            attach};
}

} // namespace opscope::cli
