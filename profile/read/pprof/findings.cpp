#include "profile/read/pprof/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace opscope::profile::pprof {
namespace {

std::string counted(const Lines& lines, std::string_view noun, std::string_view of = "") {
    return lines.count == 1
               ? fmt::format("1 {}{} (line {})", noun, of, lines.first)
               : fmt::format("{} {}s{} (the first at line {})", lines.count, noun, of, lines.first);
}

} // namespace

void Notices::add(const Notice& notice) {
    constexpr std::size_t most_kept = 200; // More than a profile shows.
    incomplete = incomplete || notice.incomplete;
    if (warnings.size() < most_kept && std::ranges::find(warnings, notice.text) == warnings.end()) {
        warnings.push_back(notice.text);
    }
}

void Notices::take_from(Notices& other) {
    incomplete = std::exchange(other.incomplete, false) || incomplete;
    for (const std::string& warning : std::exchange(other.warnings, {})) {
        add({.text = warning});
    }
}

void Findings::describe(Builder& builder, const Reading& reading) const {
    Profile& profile = builder.profile();
    profile.command = command;
    profile.measured = measured_in(Mode::timed);
    profile.calls_inferred = true;
    profile.complete = ended && broken.count == 0 && !headless && !cut && !notices.incomplete;
    profile.notes["format"] = "pprof";

    for (const std::string& warning : notices.warnings) {
        builder.warn(warning);
    }
    const auto warn = [&](bool wanted, const std::string& message) {
        if (wanted) {
            builder.warn(reading.about(message));
        }
    };
    warn(skipped.count > 0, "skipped " + counted(skipped, "line", " of other output"));
    warn(broken.count > 0,
         "lost " + counted(broken, "record") + ": cut short, damaged, or split by other output");
    warn(wrapped.count > 0, "took " + counted(wrapped, "negative time") +
                                " as wrapped at 32 bits, as Parrot's are: a real time may be "
                                "longer by a multiple of 4.29 s");
    warn(headless, "it has no VERSION line, so its start may be missing");
    warn(cut, "its compressed or UTF-16 data is cut short");
    warn(!ended, "a run stops without END_OF_RUNLOOP: the file is cut short, or the program "
                 "exited, was killed or is still going");
    warn(canonical,
         "it is canonical output: every op takes 1 ns, and calls are inferred from names alone");
}

} // namespace opscope::profile::pprof
