// One function, with the lines that call it and the functions that it calls.
#include "reports/ranking.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

namespace opscope::reports {
namespace {

/// The calls into `function` or out of it, each shown by its other end.
std::string edges(const Scale& scale, const std::vector<LineCall>& calls, Index function,
                  bool incoming, const ViewOptions& options) {
    using enum Column::Kind;
    const Profile& profile = scale.profile;
    const std::vector<bool> kept = options.filter.functions(profile);
    std::vector<Entry> entries;
    for (Index i = 0; i < calls.size(); ++i) {
        const LineCall& call = calls[i];
        const Index other = incoming ? call.caller : call.callee;
        if ((incoming ? call.callee : call.caller) == function &&
            (other == no_index || kept[other])) {
            const Cost& cost = incoming ? call.inclusive : call.for_caller;
            entries.push_back({i, cost, cost, call.count,
                               other == no_index ? std::string_view("[outside guest code]")
                                                 : profile.functions[other].name});
        }
    }
    if (entries.empty() && options.filter.is_set()) {
        return incoming ? "No caller fits the patterns.\n" : "No callee fits the patterns.\n";
    }
    if (entries.empty()) {
        return incoming ? "It has no callers.\n" : "It calls nothing.\n";
    }
    return ranking(std::move(entries), scale, options,
                   {{"share"},
                    {scale.title("inclusive")},
                    {"calls", figure, profile.measured.calls},
                    {incoming ? "called by" : "callee", name},
                    {"called at", place}},
                   [&](const Entry& entry) -> std::vector<Cell> {
                       const LineCall& call = calls[entry.item];
                       return {scale.share_cell(entry.self), scale.amount_cell(entry.self),
                               count_cell(call.count),
                               incoming && call.caller == no_index
                                   ? Cell{std::string(entry.name)}
                                   : function_cell(profile, incoming ? call.caller : call.callee),
                               place_cell(profile, call)};
                   });
}

} // namespace

std::string caller_view(const Profile& profile, Index function, const ViewOptions& options) {
    const Scale scale{profile, metric_of(profile)};
    const std::vector<LineCall> calls = calls_by_line(profile);
    const Terminal& terminal = options.terminal;
    const std::string place = place_cell(profile, function).text;
    return terminal.paragraph(function_cell(profile, function).text +
                                  (place.empty() ? "" : " at " + place),
                              Style::bold) +
           terminal.paragraph(describe(scale, profile.functions[function])) + '\n' +
           edges(scale, calls, function, true, options) + '\n' +
           edges(scale, calls, function, false, options);
}

} // namespace opscope::reports
