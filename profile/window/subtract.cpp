#include "profile/window/subtract.hpp"

#include <algorithm>

namespace opscope::profile {
namespace {

using namespace totals;

void take(std::uint64_t& figure, std::uint64_t earlier) {
    figure -= std::min(figure, earlier);
}

void take(totals::Cost& cost, const totals::Cost& earlier) {
    take(cost.ops, earlier.ops);
    take(cost.ns, earlier.ns);
    take(cost.samples, earlier.samples);
}

void take(Parts& parts, const Parts& earlier) {
    take(parts.wait_ns, earlier.wait_ns);
    take(parts.gc_ns, earlier.gc_ns);
}

template <class Row, class Action>
void for_both(std::vector<Row>& later, const std::vector<Row>& earlier, Action action) {
    for (std::size_t i = 0; i < std::min(later.size(), earlier.size()); ++i) {
        action(later[i], earlier[i]);
    }
}

/// The thread's total, without the op that is still running.
totals::Cost total_of(const Records& records) {
    totals::Cost total;
    for (const Records::Node& node : records.nodes) {
        total += node.record.self;
    }
    return total;
}

/// The later figure stays open if it is, and a reader then closes it with the window's total.
void take_inclusive(std::uint64_t& later, std::uint64_t earlier, std::uint64_t earlier_total) {
    const std::uint64_t before = closed(earlier, earlier_total);
    if (is_open(later)) {
        later += earlier_total - before;
        later = is_open(later) ? later : UINT64_MAX;
    } else {
        take(later, before);
    }
}

void subtract_calls(Records& later, const Records& earlier, const totals::Cost& ended_op) {
    totals::Cost total = total_of(earlier);
    total += ended_op;
    for (std::size_t i = 0; i < later.calls.size(); ++i) {
        CallRecord& call = later.calls[i].record;
        const CallRecord old = i < earlier.calls.size() ? earlier.calls[i].record : CallRecord{};
        take(call.count, old.count);
        take_inclusive(call.inclusive.ops, old.inclusive.ops, total.ops);
        for (const auto figure : {&totals::Cost::ns, &totals::Cost::samples}) {
            // A call's time is opened only at its first sample. Until then, closing the call does
            // not add the long op's time to it.
            const bool lacks_op = is_open(old) && !is_open(old.inclusive.*figure);
            take_inclusive(call.inclusive.*figure,
                           old.inclusive.*figure + (lacks_op ? ended_op.*figure : 0),
                           total.*figure);
        }
    }
}

/// An op that was running has since ended, and all its time has gone into the other records.
void take_ended_op(Records& later, const Records& earlier) {
    const LongOpRecord& op = earlier.long_op;
    const LongOpPartsRecord& parts = earlier.long_op_parts;
    const totals::Cost cost{0, op.ns, op.samples};
    const auto is_its_place = [&](const auto& record) {
        return record.node == op.node && record.origin.site == op.site &&
               record.origin.native == parts.native;
    };
    take(later.sites[op.site - 1].self, cost);
    if (op.node - 1 < later.nodes.size()) {
        take(later.nodes[op.node - 1].record.self, cost);
    }
    if (const auto native = std::ranges::find_if(later.natives, is_its_place);
        native != later.natives.end()) {
        take(native->ns, op.ns);
        take(native->samples, op.samples);
    }
    if (const auto place = std::ranges::find_if(later.place_parts, is_its_place);
        place != later.place_parts.end()) {
        take(place->parts, parts.parts);
    }
    for (CallPartsRecord& call : later.call_parts) {
        if (call.call - 1 < earlier.calls.size() && is_open(earlier.calls[call.call - 1].record)) {
            take(call.parts, parts.parts);
        }
    }
}

void subtract_plain_figures(Records& later, const Records& earlier) {
    for_both(later.functions, earlier.functions,
             [](auto& now, const auto& old) { take(now.unplaced, old.unplaced); });
    for_both(later.sites, earlier.sites, [](auto& now, const auto& old) {
        take(now.self, old.self);
        take(now.escapes, old.escapes);
        take(now.after_other_ops, old.after_other_ops);
    });
    for_both(later.nodes, earlier.nodes, [](auto& now, const auto& old) {
        take(now.record.self, old.record.self);
        take(now.record.calls, old.record.calls);
    });
    for_both(later.natives, earlier.natives, [](auto& now, const auto& old) {
        take(now.calls, old.calls);
        take(now.ns, old.ns);
        take(now.samples, old.samples);
    });
    const auto take_count = [](auto& now, const auto& old) { take(now.count, old.count); };
    const auto take_parts = [](auto& now, const auto& old) { take(now.parts, old.parts); };
    for_both(later.pairs, earlier.pairs, take_count);
    for_both(later.steps, earlier.steps, take_count);
    for_both(later.place_parts, earlier.place_parts, take_parts);
    for_both(later.call_parts, earlier.call_parts, take_parts);
    take(later.pace.ns, earlier.pace.ns);
    take(later.pace.count, earlier.pace.count);
}

} // namespace

std::uint64_t time_of(const Records& records) {
    return total_of(records).ns + (records.long_op.site == 0 ? 0 : records.long_op.ns);
}

void subtract(Records& later, const Records& earlier) {
    subtract_plain_figures(later, earlier);
    const LongOpRecord& op = earlier.long_op;
    totals::Cost ended_op;
    const bool has_long_op = op.site - 1 < later.sites.size();
    if (has_long_op && later.sites[op.site - 1].self.samples >= op.samples) {
        ended_op = {0, op.ns, op.samples};
        take_ended_op(later, earlier);
    } else if (has_long_op && later.long_op.site == op.site) {
        take(later.long_op.ns, op.ns);
        take(later.long_op.samples, op.samples);
        take(later.long_op_parts.parts, earlier.long_op_parts.parts);
    }
    subtract_calls(later, earlier, ended_op);
}

} // namespace opscope::profile
