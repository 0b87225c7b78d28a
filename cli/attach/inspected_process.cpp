#include "cli/attach/inspected_process.hpp"

#include "cli/launch/launcher.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

const Launcher* launcher_of(const remote::Symbols& symbols, const remote::RecorderLink* link) {
    const auto found = std::ranges::find_if(launchers(), [&](const Launcher& each) {
        return (!link || link->language() == each.language.name) && symbols.find(each.vm_symbol);
    });
    return found == launchers().end() ? nullptr : &*found;
}

/// A host has a reader module for each version of its VM, or none if the recorder's own stacks
/// will do.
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

/// Tries each reader, since one refuses a VM that it was not built for. `refusal` is the reason to
/// give if there is no reader at all.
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
    std::string text =
        "Start it like this, which records nothing until you attach:\n  opscope run --paused";
    for (const std::string& word : remote::arguments_of(process.pid())) {
        text.append(" ").append(reports::shell_word(word));
    }
    return text;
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

} // namespace

bool InspectedProcess::is_recorded() const {
    return link_ && link_->page().writes_totals != 0;
}

bool InspectedProcess::has_known_vm() const {
    return launcher_of(remote::Symbols(process_), link_.get()) != nullptr;
}

remote::Interpreter& InspectedProcess::open_interpreter(bool for_sampling) {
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

} // namespace opscope::cli
