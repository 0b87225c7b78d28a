// A row for each function and native, or for each native alone.
#include "reports/ranking.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <stdexcept>

namespace opscope::reports {
namespace {

/// For each function, the line that its costliest calls come from; null if no guest code called it.
std::vector<const LineCall*> main_calls(const Scale& scale, const std::vector<LineCall>& calls) {
    const auto weight = [&](const LineCall& call) {
        return std::pair(call.inclusive[scale.metric], call.count);
    };
    std::vector<const LineCall*> found(scale.profile.functions.size());
    for (const LineCall& call : calls) {
        if (const LineCall*& best = found[call.callee];
            call.caller != no_index && (!best || weight(call) > weight(*best))) {
            best = &call;
        }
    }
    return found;
}

std::string table_of(const Profile& profile, const ViewOptions& options, bool only_natives) {
    using enum Column::Kind;
    const Scale scale{profile, metric_of(profile)};
    const std::vector<bool> kept = options.filter.functions(profile);
    std::vector<Entry> entries;
    for (Index i = 0; i < profile.functions.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        if (kept[i] && ran(function) && (function.is_native || !only_natives)) {
            entries.push_back(
                {i, function.self, function.inclusive, function.calls, function.name});
        }
    }
    const bool has_self = !profile.inclusive_only;
    ViewOptions ranked = options;
    ranked.sort = options.sort == Sort::self && !has_self ? Sort::inclusive : options.sort;
    const std::vector<LineCall> calls = calls_by_line(profile);
    const std::vector<const LineCall*> callers = main_calls(scale, calls);
    const auto place_of = [&](Index index) {
        if (!profile.functions[index].is_native || callers[index] == nullptr) {
            return place_cell(profile, index);
        }
        Cell cell = place_cell(profile, *callers[index]);
        cell.lead = only_natives ? "" : "from ";
        return cell;
    };
    const bool has_own_cost = has_self && !(only_natives && scale.is_ops());
    return ranking(std::move(entries), scale, ranked,
                   scale.columns({{"share", figure, has_own_cost},
                                  {scale.title("self"), figure, has_own_cost},
                                  {"inclusive"},
                                  {"share", extra, !options.brief},
                                  {"calls", figure, profile.measured.calls}},
                                 {{"ops", options.sort == Sort::ops ? figure : extra,
                                   scale.has_ops_too() && !only_natives},
                                  {only_natives ? "native" : "function", name},
                                  {only_natives ? "mostly called at" : "defined at", place}},
                                 !options.brief),
                   [&](const Entry& entry) {
                       const bool is_native = profile.functions[entry.item].is_native;
                       return scale.cells({scale.share_cell(entry.self),
                                           scale.amount_cell(entry.self),
                                           scale.amount_cell(entry.inclusive),
                                           {scale.share_cell(entry.inclusive).text},
                                           count_cell(entry.count)},
                                          entry.self,
                                          {is_native ? Cell{} : count_cell(entry.self[Metric::ops]),
                                           only_natives ? Cell{printable(entry.name)}
                                                        : function_cell(profile, entry.item),
                                           place_of(entry.item)});
                   });
}

} // namespace

std::string function_view(const Profile& profile, const ViewOptions& options) {
    return table_of(profile, options, false);
}

std::string native_view(const Profile& profile, const ViewOptions& options) {
    if (!profile.measured.natives) {
        throw std::runtime_error("this profile does not name natives: record totals in one run, in "
                                 "any mode but sample, on a VM that opscope has a host for");
    }
    return table_of(profile, options, true);
}

} // namespace opscope::reports
