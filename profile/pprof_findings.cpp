#include "profile/pprof_findings.hpp"

#include <fmt/core.h>

namespace opscope::profile::pprof {
namespace {

std::string counted(const Lines& lines, std::string_view noun, std::string_view of = "") {
    return lines.count == 1
               ? fmt::format("1 {}{} (line {})", noun, of, lines.first)
               : fmt::format("{} {}s{} (the first at line {})", lines.count, noun, of, lines.first);
}

} // namespace

void Findings::describe(Builder& builder, const Reading& reading) const {
    Profile& profile = builder.profile();
    profile.command = command;
    profile.measured = measured_in(Mode::timed);
    profile.calls_inferred = true;
    profile.complete = ended && broken.count == 0 && !headless && !cut;
    profile.notes["format"] = "pprof";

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
