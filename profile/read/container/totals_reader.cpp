#include "profile/read/container/totals_reader.hpp"

#include <algorithm>

namespace opscope::profile {
namespace {

/// The stored parts, as far as they fit into the time of `whole` that is in no part yet.
Cost parts_within(const totals::Parts& stored, const Cost& whole) {
    Cost parts;
    parts[Metric::wait] = std::min(stored.wait_ns, whole.plain_time());
    parts[Metric::gc] = std::min(stored.gc_ns, whole.plain_time() - parts[Metric::wait]);
    return parts;
}

} // namespace

void TotalsReader::read(const StoredChunk& chunk) {
    for_each_record(chunk, std::bind_front(&TotalsReader::read_record, this));
    end_offset_ = chunk.offset + chunk.data.size();
}

void TotalsReader::read_record(totals::Kind kind, std::string_view record) {
    using totals::Kind;
    switch (kind) {
    case Kind::text:
        return defined_.read_text(record);
    case Kind::annotations:
        return defined_.read_annotations(record);
    case Kind::function:
        return defined_.add(fields_of<totals::FunctionRecord>(record));
    case Kind::site: {
        const auto site = fields_of<totals::SiteRecord>(record);
        return pairs_.add_site(defined_.add(site), site);
    }
    case Kind::call:
        return read_call(record);
    case Kind::node:
        return read_node(record);
    case Kind::pair:
        return pairs_.add_pair(fields_of<totals::PairRecord>(record));
    case Kind::timeline:
        return set_timeline(fields_of<totals::TimelineRecord>(record));
    case Kind::step: {
        const StoredStep step = step_counts_.read_step(record);
        steps_.add_step(step);
        return pairs_.add_step(step);
    }
    case Kind::step_counts:
        return step_counts_.read_counts(record);
    case Kind::pace:
        return steps_.add_pace(fields_of<totals::PaceRecord>(record));
    case Kind::native:
        return add_native(fields_of<totals::NativeRecord>(record));
    case Kind::place_parts:
        return add_parts(fields_of<totals::PlacePartsRecord>(record));
    case Kind::call_parts:
        return add_parts(fields_of<totals::CallPartsRecord>(record));
    case Kind::long_op_parts:
        long_op_parts_ = fields_of<totals::LongOpPartsRecord>(record);
        return;
    case Kind::long_op:
        long_op_ = fields_of<totals::LongOpRecord>(record);
    }
}

TreeReader::Native TotalsReader::native_at(totals::Origin origin) {
    if (origin.native == 0) {
        return {};
    }
    return {builder_.native(defined_.text(origin.native)), defined_.site_row(origin.site)};
}

void TotalsReader::read_call(std::string_view record) {
    const auto stored = fields_of<totals::CallRecord>(record);
    builder_.profile().functions[defined_.tally(stored.callee).function].calls += stored.count;
    const std::uint32_t via =
        stored.caller == 0 ? 0 : tail_of<totals::CallRecord, totals::CallTail>(record).native;
    calls_.push_back({defined_.function_row(stored.caller), stored.callee - 1, stored.line,
                      stored.offset, stored.count, cost_of(stored.inclusive),
                      via == 0 ? no_index : builder_.native(defined_.text(via))});
}

void TotalsReader::read_node(std::string_view record) {
    const auto stored = fields_of<totals::NodeRecord>(record);
    tree_.add_node(
        stored.parent == 0 ? 0 : checked_node(stored.parent),
        native_at(tail_of<totals::NodeRecord, totals::Origin>(record)),
        {no_index, defined_.function_row(stored.function), stored.calls, cost_of(stored.self)});
}

void TotalsReader::add_native(const totals::NativeRecord& stored) {
    if (stored.origin.native == 0) {
        throw BadRecord("a native has no name");
    }
    tree_.add_native(checked_node(stored.node), native_at(stored.origin), stored.calls,
                     {0, stored.ns, stored.samples});
}

void TotalsReader::add_parts(const totals::PlacePartsRecord& stored) {
    if (const std::uint32_t site = stored.origin.site; site != 0) {
        defined_.charge_site(site, parts_within(stored.parts, defined_.site(site).self));
    } else {
        Definitions::Tally& tally = defined_.tally(stored.function);
        const Cost parts = parts_within(stored.parts, tally.unplaced);
        tally.unplaced += parts;
        defined_.charge(tally, parts);
    }
    if (stored.node != 0) {
        Cost& node = tree_.cost_of(checked_node(stored.node), native_at(stored.origin));
        node += parts_within(stored.parts, node);
    }
}

void TotalsReader::add_parts(const totals::CallPartsRecord& stored) {
    Cost& cost = numbered(calls_, stored.call).inclusive;
    cost[Metric::wait] = std::min(stored.parts.wait_ns, largest_figure);
    cost[Metric::gc] = std::min(stored.parts.gc_ns, largest_figure);
}

void TotalsReader::set_timeline(const totals::TimelineRecord& stored) {
    if (stored.used > stored.slots.size() || stored.slot_ns > UINT64_MAX / stored.slots.size()) {
        throw BadRecord("a timeline is impossibly long");
    }
    // The slots hold numbers until `finish`, since they may name functions defined later.
    auto& spans = thread_.timeline;
    thread_.slot_ns = stored.slot_ns;
    spans.clear();
    for (std::size_t slot = 0; slot < stored.used; ++slot) {
        if (spans.empty() || spans.back().function != stored.slots[slot]) {
            spans.push_back({slot * stored.slot_ns, 0, stored.slots[slot]});
        }
        spans.back().duration_ns += stored.slot_ns;
    }
}

void TotalsReader::finish_long_op() {
    if (!defined_.has_site(long_op_.site)) {
        return;
    }
    Cost cost{0, long_op_.ns, long_op_.samples};
    const Cost parts = parts_within(long_op_parts_.parts, cost);
    cost += parts;
    defined_.charge_site(long_op_.site, cost);
    if (long_op_.node != 0 && long_op_.node <= tree_.size()) {
        const std::uint32_t native =
            defined_.has_text(long_op_parts_.native) ? long_op_parts_.native : 0;
        tree_.cost_of(long_op_.node, native_at({long_op_.site, native})) += cost;
    }
    for (Call& call : calls_) {
        if (is_open(call.inclusive[Metric::time])) {
            call.inclusive += parts; // Closing the call adds the rest.
        } else if (is_open(call.inclusive[Metric::ops])) {
            call.inclusive += cost;
        }
    }
    auto& spans = thread_.timeline;
    const std::uint64_t end = spans.empty() ? 0 : spans.back().start_ns + spans.back().duration_ns;
    if (cost[Metric::time] <= UINT64_MAX - end) {
        spans.push_back({end, cost[Metric::time], defined_.function_of(long_op_.site)});
    }
}

void TotalsReader::finish_calls() {
    for (Call call : calls_) {
        Definitions::Tally& callee = defined_.tallies()[call.callee];
        for (const MetricRow& metric : metrics) {
            const std::uint64_t total = defined_.total()[metric.id];
            call.inclusive[metric.id] = std::min(closed(call.inclusive[metric.id], total),
                                                 total - callee.inclusive[metric.id]);
        }
        callee.inclusive += call.inclusive;
        call.callee = callee.function;
        builder_.add(call);
    }
    for (const Definitions::Tally& tally : defined_.tallies()) {
        Function& function = builder_.profile().functions[tally.function];
        function.self += tally.self;
        function.inclusive += tally.inclusive.at_least(tally.self);
        function.inclusive = function.inclusive.at_most(builder_.profile().total);
    }
}

void TotalsReader::finish(std::uint32_t number) {
    try {
        finish_long_op();
    } catch (const BadRecord& fault) {
        fail_at_byte(end_offset_, fault.what());
    }
    finish_calls();
    tree_.finish(builder_, defined_.total());
    pairs_.finish();
    for (Span& span : thread_.timeline) {
        const bool is_defined = span.function <= defined_.tallies().size();
        span.function = is_defined ? defined_.function_row(span.function) : no_index;
    }
    thread_.number = number;
    thread_.self = defined_.total();
    builder_.profile().threads.push_back(std::move(thread_));
}

} // namespace opscope::profile
