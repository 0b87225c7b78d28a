// The lines above a report, which say what was run and how far to trust the figures.
#include "reports/headline.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"
#include "reports/views/view.hpp"

namespace opscope::reports {

std::string caveat_lines(const profile::Profile& profile, const Terminal& terminal) {
    std::string text;
    for (const std::string& caveat : caveats(profile)) {
        text += terminal.paragraph(caveat, Style::warm);
    }
    return text;
}

std::string header(const profile::Profile& profile, const Terminal& terminal) {
    const std::string command =
        profile.command.empty() ? "" : terminal.line(printable(profile.command), Style::bold);
    return command + terminal.paragraph(headline(profile)) + caveat_lines(profile, terminal);
}

} // namespace opscope::reports
