#include "profile/window/records.hpp"

#include <algorithm>
#include <span>

namespace opscope::profile {
namespace {

using namespace totals;

template <class Record, class Item = char>
void append(std::string& bytes, Record record, std::span<const Item> tail = {}) {
    const std::size_t end = container::aligned(bytes.size() + sizeof record + tail.size_bytes());
    record.header = {Record::kind, static_cast<std::uint32_t>(end - bytes.size())};
    bytes.append(container::bytes_of(record));
    bytes.append(std::string_view(reinterpret_cast<const char*>(tail.data()), tail.size_bytes()));
    bytes.resize(end);
}

template <class Record>
void append_all(std::string& bytes, const std::vector<Record>& records) {
    for (const Record& record : records) {
        append(bytes, record);
    }
}

void append_steps(std::string& bytes, std::span<const StoredStep> steps) {
    while (!steps.empty()) {
        StepCountsRecord counts{};
        const auto batch = steps.first(std::min(steps.size(), counts.counts.size()));
        std::ranges::transform(batch, counts.counts.begin(), &StoredStep::count);
        append(bytes, counts);
        for (const StoredStep& step : batch) {
            append(bytes, step.record, std::span(step.sites));
        }
        steps = steps.subspan(batch.size());
    }
}

} // namespace

void Records::read(const StoredChunk& chunk) {
    for_each_record(chunk, std::bind_front(&Records::read_record, this));
}

void Records::read_record(Kind kind, std::string_view record) {
    const auto take = [&]<class Record>(Record& kept) { kept = fields_of<Record>(record); };
    switch (kind) {
    case Kind::text:
        static_cast<void>(text_in(record)); // So that `text` cannot throw.
        text_offsets_.push_back(texts_.size());
        [[fallthrough]];
    case Kind::annotations:
        texts_ += record;
        return;
    case Kind::function:
        return take(functions.emplace_back());
    case Kind::site:
        return take(sites.emplace_back());
    case Kind::call:
        return calls.push_back(
            {fields_of<CallRecord>(record), tail_of<CallRecord, CallTail>(record)});
    case Kind::node:
        return nodes.push_back(
            {fields_of<NodeRecord>(record), tail_of<NodeRecord, totals::Origin>(record)});
    case Kind::pair:
        return take(pairs.emplace_back());
    case Kind::timeline:
        return take(timeline.emplace());
    case Kind::long_op:
        return take(long_op);
    case Kind::step:
        return steps.push_back(step_counts_.read_step(record));
    case Kind::pace:
        return take(pace);
    case Kind::step_counts:
        return step_counts_.read_counts(record);
    case Kind::native:
        return take(natives.emplace_back());
    case Kind::place_parts:
        return take(place_parts.emplace_back());
    case Kind::call_parts:
        return take(call_parts.emplace_back());
    case Kind::long_op_parts:
        return take(long_op_parts);
    }
}

std::string_view Records::text(std::uint32_t number) const {
    if (number == 0 || number > text_offsets_.size()) {
        return {};
    }
    return text_in(std::string_view(texts_).substr(text_offsets_[number - 1]));
}

// Each kind refers only to those before it.
std::string Records::bytes() const {
    std::string out = texts_;
    append_all(out, functions);
    append_all(out, sites);
    for (const Call& call : calls) {
        append(out, call.record, std::span(&call.tail, 1));
    }
    for (const Node& node : nodes) {
        append(out, node.record, std::span(&node.via, 1));
    }
    append_all(out, pairs);
    append_steps(out, steps);
    append_all(out, natives);
    append_all(out, place_parts);
    append_all(out, call_parts);
    if (timeline) {
        append(out, *timeline);
    }
    append(out, pace);
    append(out, long_op);
    append(out, long_op_parts);
    return out;
}

} // namespace opscope::profile
