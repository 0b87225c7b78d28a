// Folded stacks, as flamegraph.pl reads them.
#include "reports/exports/exports.hpp"
#include "reports/stacks.hpp"
#include "reports/trust.hpp"

#include <algorithm>
#include <ostream>

namespace opscope::reports {
namespace {

/// The format has no escapes. A `;` would split the frame, and flamegraph.pl takes a last word
/// that is a number for the first count of a differential graph.
std::string as_frame(std::string text) {
    std::ranges::replace(text, ';', ':');
    const std::size_t before = text.find_last_not_of("0123456789.");
    if (before != std::string::npos && text[before] == ' ') {
        text[before] = '_';
    }
    return text;
}

} // namespace

void write_folded(const Profile& profile, std::ostream& out) {
    const Metric metric = metric_of(profile);
    const std::vector<std::string> labels = function_labels(profile, as_frame);
    for_each_stack(profile, [&](std::span<const Index> stack, const profile::Node& node) {
        if (const std::uint64_t weight = node.self[metric]; weight != 0) {
            for (std::size_t i = 0; i < stack.size(); ++i) {
                out << (i == 0 ? "" : ";") << labels[stack[i]];
            }
            out << ' ' << weight << '\n';
        }
    });
}

} // namespace opscope::reports
