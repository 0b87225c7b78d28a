#include "profile/read/container/totals_reader.hpp"

#include <algorithm>
#include <cstring>

namespace opscope::profile {
namespace {

bool is_open(std::uint64_t inclusive) {
    return static_cast<std::int64_t>(inclusive) < 0;
}

Cost cost_of(const totals::Cost& stored) {
    return {stored.ops, stored.ns, stored.samples};
}

/// As far as they fit into the time of `whole` that is in no part yet.
Cost parts_within(const totals::Parts& stored, const Cost& whole) {
    Cost parts;
    parts[Metric::wait] = std::min(stored.wait_ns, whole.plain_time());
    parts[Metric::gc] = std::min(stored.gc_ns, whole.plain_time() - parts[Metric::wait]);
    return parts;
}

/// An open call is stored less the thread's total at its start, plus 1.
std::uint64_t closed(std::uint64_t stored, std::uint64_t total) {
    const std::uint64_t figure = is_open(stored) ? stored + total + 1 : stored;
    return is_open(figure) ? 0 : figure;
}

} // namespace

template <class Record>
Record TotalsReader::fields_of(std::string_view record) const {
    Record fields{};
    if (record.size() < sizeof fields) {
        fail_at_byte(offset_, "a record is too short for its kind");
    }
    std::memcpy(&fields, record.data(), sizeof fields);
    return fields;
}

template <class Rows>
auto& TotalsReader::numbered(Rows& rows, std::uint32_t number) const {
    if (number == 0 || number > rows.size()) {
        fail_at_byte(offset_, "a record refers to one that has not been defined");
    }
    return rows[number - 1];
}

/// All zeros if the record has none.
template <class Tail>
Tail TotalsReader::tail_of(std::string_view record, std::size_t fixed_size) const {
    return record.size() < fixed_size + sizeof(Tail) ? Tail{}
                                                     : fields_of<Tail>(record.substr(fixed_size));
}

std::uint32_t TotalsReader::checked_node(std::uint32_t number) const {
    if (number == 0 || number > tree_.size()) {
        fail_at_byte(offset_, "a record refers to one that has not been defined");
    }
    return number;
}

TreeReader::Native TotalsReader::native_at(totals::Origin origin) {
    if (origin.native == 0) {
        return {};
    }
    return {builder_.native(numbered(texts_, origin.native)), numbered(sites_, origin.site).first};
}

Index TotalsReader::function_or_none(std::uint32_t number) {
    return number == 0 ? no_index : numbered(functions_, number).function;
}

Site& TotalsReader::site_numbered(std::uint32_t number) {
    return builder_.profile().sites[numbered(sites_, number).first];
}

void TotalsReader::read(const StoredChunk& chunk) {
    using totals::RecordHeader;
    offset_ = chunk.offset;
    for (std::string_view rest = chunk.data; !rest.empty();) {
        const std::size_t size = rest.size() < sizeof(RecordHeader)
                                     ? sizeof(RecordHeader)
                                     : fields_of<RecordHeader>(rest).size;
        if (size > rest.size() && chunk.cut) {
            return;
        }
        if (size > rest.size() || size < sizeof(RecordHeader)) {
            fail_at_byte(offset_, "a record does not fit its chunk");
        }
        read_record(rest.substr(0, size));
        rest.remove_prefix(size);
        offset_ += size;
    }
}

void TotalsReader::read_record(std::string_view record) {
    using totals::Kind;
    switch (fields_of<totals::RecordHeader>(record).kind) {
    case Kind::text:
        return read_text(record);
    case Kind::annotations:
        return read_annotations(record);
    case Kind::function:
        return read_function(record);
    case Kind::site:
        return read_site(record);
    case Kind::call:
        return read_call(record);
    case Kind::node:
        return read_node(record);
    case Kind::pair:
        return read_pair(record);
    case Kind::timeline:
        return read_timeline(record);
    case Kind::step:
        return read_step(record);
    case Kind::step_counts:
        step_counts_ = fields_of<totals::StepCountsRecord>(record);
        steps_counted_ = 0;
        return;
    case Kind::pace:
        return read_pace(record);
    case Kind::native:
        return read_native(record);
    case Kind::place_parts:
        return charge_parts(fields_of<totals::PlacePartsRecord>(record));
    case Kind::call_parts:
        return read_call_parts(record);
    case Kind::long_op_parts:
        long_op_parts_ = fields_of<totals::LongOpPartsRecord>(record);
        return;
    case Kind::long_op:
        long_op_ = fields_of<totals::LongOpRecord>(record);
    }
}

void TotalsReader::read_text(std::string_view record) {
    const auto stored = fields_of<totals::TextRecord>(record);
    if (stored.length > record.size() - sizeof stored) {
        fail_at_byte(offset_, "a text is longer than its record");
    }
    texts_.emplace_back(record.substr(sizeof stored, stored.length));
}

void TotalsReader::read_annotations(std::string_view record) {
    using NameAndValue = std::array<std::uint32_t, 2>;
    const auto stored = fields_of<totals::AnnotationsRecord>(record);
    record.remove_prefix(sizeof stored);
    Annotations set;
    for (std::uint64_t i = 0; i < stored.count; ++i) {
        const auto [name, value] = fields_of<NameAndValue>(record);
        set[numbered(texts_, name)] = numbered(texts_, value);
        record.remove_prefix(sizeof(NameAndValue));
    }
    annotations_.push_back(builder_.annotations(set));
}

void TotalsReader::charge(Tally& tally, const Cost& cost) {
    Cost& total = builder_.profile().total;
    for (const MetricRow& metric : metrics) {
        if (cost[metric.id] > largest_figure - total[metric.id]) {
            fail_at_byte(offset_, "a figure is impossibly large");
        }
    }
    total += cost;
    thread_.self += cost;
    tally.self += cost;
}

void TotalsReader::charge_site(std::uint32_t number, const Cost& cost) {
    charge(functions_[numbered(sites_, number).second - 1], cost);
    site_numbered(number).self += cost;
}

void TotalsReader::read_function(std::string_view record) {
    const auto stored = fields_of<totals::FunctionRecord>(record);
    Function function;
    function.name = numbered(texts_, stored.name);
    function.file = builder_.file(numbered(texts_, stored.file));
    function.line = stored.line;
    function.variant = stored.variant;
    const Cost unplaced = cost_of(stored.unplaced);
    charge(functions_.emplace_back(Tally{builder_.add(function), {}, {}, unplaced}), unplaced);
}

void TotalsReader::read_site(std::string_view record) {
    const auto stored = fields_of<totals::SiteRecord>(record);
    Tally& tally = numbered(functions_, stored.function);
    const Site site{
        .function = tally.function,
        .file = stored.file == 0 ? builder_.profile().functions[tally.function].file
                                 : builder_.file(numbered(texts_, stored.file)),
        .op = builder_.op(numbered(texts_, stored.op)),
        .annotations = stored.annotations == 0 ? 0 : numbered(annotations_, stored.annotations),
        .offset = stored.offset,
        .line = stored.line,
        .self = cost_of(stored.self),
        .escapes = stored.escapes,
    };
    charge(tally, site.self);
    sites_.emplace_back(builder_.add(site), stored.function);
    neighbours_.add_site(stored.function, site.offset, site.op, site.self[Metric::ops]);
    if (stored.usually_after != 0 && site.self[Metric::ops] > stored.after_other_ops) {
        usual_pairs_.push_back({stored.usually_after, static_cast<std::uint32_t>(sites_.size()),
                                site.self[Metric::ops] - stored.after_other_ops});
    }
}

void TotalsReader::read_call(std::string_view record) {
    const auto stored = fields_of<totals::CallRecord>(record);
    builder_.profile().functions[numbered(functions_, stored.callee).function].calls +=
        stored.count;
    const std::uint32_t via =
        stored.caller == 0 ? 0 : tail_of<totals::CallTail>(record, sizeof stored).native;
    calls_.push_back({function_or_none(stored.caller), stored.callee - 1, stored.line,
                      stored.offset, stored.count, cost_of(stored.inclusive),
                      via == 0 ? no_index : builder_.native(numbered(texts_, via))});
}

void TotalsReader::read_node(std::string_view record) {
    const auto stored = fields_of<totals::NodeRecord>(record);
    tree_.add_node(
        stored.parent == 0 ? 0 : checked_node(stored.parent),
        native_at(tail_of<totals::Origin>(record, sizeof stored)),
        {no_index, function_or_none(stored.function), stored.calls, cost_of(stored.self)});
}

void TotalsReader::read_native(std::string_view record) {
    const auto stored = fields_of<totals::NativeRecord>(record);
    numbered(texts_, stored.origin.native);
    tree_.add_native(checked_node(stored.node), native_at(stored.origin), stored.calls,
                     {0, stored.ns, stored.samples});
}

void TotalsReader::charge_parts(const totals::PlacePartsRecord& stored) {
    if (stored.origin.site != 0) {
        charge_site(stored.origin.site,
                    parts_within(stored.parts, site_numbered(stored.origin.site).self));
    } else {
        Tally& tally = numbered(functions_, stored.function);
        const Cost parts = parts_within(stored.parts, tally.unplaced);
        tally.unplaced += parts;
        charge(tally, parts);
    }
    if (stored.node != 0) {
        Cost& node = tree_.cost_of(checked_node(stored.node), native_at(stored.origin));
        node += parts_within(stored.parts, node);
    }
}

void TotalsReader::read_call_parts(std::string_view record) {
    const auto stored = fields_of<totals::CallPartsRecord>(record);
    Cost& cost = numbered(calls_, stored.call).inclusive;
    cost[Metric::wait] = std::min(stored.parts.wait_ns, largest_figure);
    cost[Metric::gc] = std::min(stored.parts.gc_ns, largest_figure);
}

void TotalsReader::add_pair(const Pair& pair) {
    builder_.add(pair);
    neighbours_.add_pair(pair);
}

void TotalsReader::read_pair(std::string_view record) {
    const auto stored = fields_of<totals::PairRecord>(record);
    add_pair({builder_.op(numbered(texts_, stored.first)),
              builder_.op(numbered(texts_, stored.second)), stored.count});
}

void TotalsReader::read_timeline(std::string_view record) {
    const auto stored = fields_of<totals::TimelineRecord>(record);
    if (stored.used > stored.slots.size() || stored.slot_ns > UINT64_MAX / stored.slots.size()) {
        fail_at_byte(offset_, "a timeline is impossibly long");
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

void TotalsReader::read_step(std::string_view record) {
    const auto step = fields_of<totals::StepRecord>(record);
    record.remove_prefix(sizeof step);
    if (steps_counted_ == step_counts_.counts.size()) {
        fail_at_byte(offset_, "a step has no count");
    }
    const std::uint64_t count = step_counts_.counts[steps_counted_++];
    if (count > largest_figure) {
        fail_at_byte(offset_, "a figure is impossibly large");
    }
    has_steps_ = true;
    Index previous_op = step.after == 0 ? no_index : site_numbered(step.after).op;
    std::uint32_t previous = step.after;
    for (std::uint32_t i = 0; i < step.sites; ++i) {
        const auto number = fields_of<std::uint32_t>(record);
        record.remove_prefix(sizeof number);
        charge_site(number, {count, 0});
        const Index op = site_numbered(number).op;
        if (previous_op != no_index && count != 0) {
            add_pair({previous_op, op, count});
        }
        neighbours_.add_step(previous, number, count);
        previous = number;
        previous_op = op;
    }
    count_dispatches(previous, count);
    read_form(step, count);
}

void TotalsReader::count_dispatches(std::uint32_t site, std::uint64_t count) {
    if (stubs_ != nullptr && site != 0) {
        stubs_->dispatches.resize(builder_.profile().sites.size());
        stubs_->dispatches[numbered(sites_, site).first] += count;
    }
}

void TotalsReader::read_pace(std::string_view record) {
    const auto stored = fields_of<totals::PaceRecord>(record);
    if (stubs_ != nullptr) {
        stubs_->pace_ns += static_cast<double>(stored.ns);
        stubs_->paces += static_cast<double>(stored.count);
    }
}

void TotalsReader::read_form(const totals::StepRecord& step, std::uint64_t count) {
    if (step.dispatched == 0) {
        if (step.form != 0 || step.is_retry != 0) {
            fail_at_byte(offset_, "a step has a form or a retry, but no site for it");
        }
        return;
    }
    Site& site = site_numbered(step.dispatched);
    if (step.form != 0) {
        const std::string& name = numbered(texts_, step.form);
        if (count != 0) {
            site.forms[name] += count;
        }
    }
    site.retries += step.is_retry != 0 ? count : 0;
    builder_.profile().has_forms |= step.form != 0 || step.is_retry != 0;
}

void TotalsReader::finish_long_op() {
    // A running process may have gone on to define the site after we passed.
    if (long_op_.site == 0 || long_op_.site > sites_.size()) {
        return;
    }
    Cost cost{0, long_op_.ns, long_op_.samples};
    const Cost parts = parts_within(long_op_parts_.parts, cost);
    cost += parts;
    charge_site(long_op_.site, cost);
    if (long_op_.node != 0 && long_op_.node <= tree_.size()) {
        const std::uint32_t native =
            long_op_parts_.native <= texts_.size() ? long_op_parts_.native : 0;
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
        spans.push_back({end, cost[Metric::time], sites_[long_op_.site - 1].second});
    }
}

void TotalsReader::finish_calls() {
    for (Call call : calls_) {
        Tally& callee = functions_[call.callee];
        for (const MetricRow& metric : metrics) {
            const std::uint64_t total = thread_.self[metric.id];
            call.inclusive[metric.id] = std::min(closed(call.inclusive[metric.id], total),
                                                 total - callee.inclusive[metric.id]);
        }
        callee.inclusive += call.inclusive;
        call.callee = callee.function;
        builder_.add(call);
    }
    for (const Tally& tally : functions_) {
        Function& function = builder_.profile().functions[tally.function];
        function.self += tally.self;
        for (const MetricRow& metric : metrics) {
            function.inclusive[metric.id] =
                std::min(function.inclusive[metric.id] +
                             std::max(tally.inclusive[metric.id], tally.self[metric.id]),
                         builder_.profile().total[metric.id]);
        }
    }
}

void TotalsReader::finish_pairs() {
    for (const auto& [text, site, count] : usual_pairs_) {
        if (text <= texts_.size()) {
            const Index first = builder_.op(texts_[text - 1]);
            add_pair({first, site_numbered(site).op, count});
            neighbours_.add_usual_op(site, first, count);
        }
    }
    for (const Pair& pair : neighbours_.pairs()) {
        builder_.add(pair);
    }
}

void TotalsReader::finish(std::uint32_t number) {
    finish_long_op();
    finish_calls();
    tree_.finish(builder_, thread_.self);
    finish_pairs();
    for (Span& span : thread_.timeline) {
        span.function = function_or_none(span.function > functions_.size() ? 0 : span.function);
    }
    thread_.number = number;
    builder_.profile().threads.push_back(std::move(thread_));
}

} // namespace opscope::profile
