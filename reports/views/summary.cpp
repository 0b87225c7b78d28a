#include "reports/views/summary.hpp"

#include "profile/transform/natives.hpp"
#include "reports/headline.hpp"
#include "reports/lines.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"
#include "reports/views/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace opscope::reports {
namespace {

constexpr std::size_t rows = 5;

/// With no operand, a command finds the newest run in this folder, children and all.
std::string operands(std::span<const std::string> paths) {
    if (paths.size() > 2 && paths[0].find('/') == std::string::npos) {
        return {};
    }
    std::string words;
    for (const std::string& path : paths) {
        words.append(" ").append(shell_word(path.starts_with('-') ? "./" + path : path));
    }
    return words;
}

std::string work_tables(const Profile& profile, ViewOptions options) {
    std::string text = '\n' + function_view(profile, options);
    if (has_sites(profile)) {
        options.footnote = true;
        text.append("\n").append(line_view(profile, options));
    }
    return text;
}

/// The work, and then the waits, which would otherwise take every row.
std::string tables_apart(Profile& profile, const ViewOptions& options) {
    const bool is_little = samples_behind(profile.total, Metric::cpu) < enough_samples_for_a_run;
    profile.chosen_metric =
        is_little && profile.measured.has(Metric::ops) ? Metric::ops : Metric::cpu;
    const std::string work = work_tables(profile, options);
    profile.chosen_metric = Metric::wait;
    return work + '\n' + function_view(profile, options);
}

} // namespace

std::string summary(const Profile& whole, std::span<const std::string> paths,
                    const Terminal& terminal) {
    Profile profile = natives_as_functions(whole);
    // On a terminal this follows the program's own output, which may not have ended its line.
    std::string text = terminal.width == 0 ? "" : "\n";
    text += terminal.paragraph("opscope: " + headline(profile), Style::bold);
    text += caveat_lines(profile, terminal);
    const bool has_waits = is_notable(profile, Metric::wait) && !too_short_to_sample(profile);
    if (profile.total != Cost{}) {
        const ViewOptions options{
            .terminal = terminal, .limit = rows, .brief = true, .footnote = false};
        text += has_waits ? tables_apart(profile, options) : work_tables(profile, options);
    }
    return fmt::format(
        "{0}\nNext: opscope report{1}\n      opscope annotate{1}\n{2}", text, operands(paths),
        has_waits ? "      Add --metric cpu or --metric wait to rank by one of the two.\n" : "");
}

} // namespace opscope::reports
