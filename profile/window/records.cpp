#include "profile/window/records.hpp"

#include "emitters/container.hpp"
#include "profile/read/input.hpp"

#include <algorithm>
#include <span>

namespace opscope::profile {
namespace {

using namespace totals;

/// Fields that the bytes lack are 0.
template <class Fields>
Fields fields_at(std::string_view bytes, std::size_t offset = 0) {
    Fields fields{};
    bytes.substr(std::min(offset, bytes.size()))
        .copy(reinterpret_cast<char*>(&fields), sizeof fields);
    return fields;
}

template <class Record, class Item = char>
void append(std::string& bytes, Record record, std::span<const Item> tail = {}) {
    const std::size_t end = container::aligned(bytes.size() + sizeof record + tail.size_bytes());
    record.header = {Record::kind, static_cast<std::uint32_t>(end - bytes.size())};
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
    bytes.append(std::string_view(reinterpret_cast<const char*>(tail.data()), tail.size_bytes()));
    bytes.resize(end);
}

template <class Record>
void append_all(std::string& bytes, const std::vector<Record>& records) {
    for (const Record& record : records) {
        append(bytes, record);
    }
}

void append_steps(std::string& bytes, std::span<const Records::Step> steps) {
    while (!steps.empty()) {
        StepCountsRecord counts{};
        const auto batch = steps.first(std::min(steps.size(), counts.counts.size()));
        std::ranges::transform(batch, counts.counts.begin(), &Records::Step::count);
        append(bytes, counts);
        for (const Records::Step& step : batch) {
            append(bytes, step.record, std::span(step.sites));
        }
        steps = steps.subspan(batch.size());
    }
}

} // namespace

void Records::read(std::string_view chunk) {
    while (!chunk.empty()) {
        const std::size_t size = fields_at<RecordHeader>(chunk).size;
        if (size < sizeof(RecordHeader) || size > chunk.size() ||
            size % container::alignment != 0) {
            throw BadInput("a record does not fit its chunk");
        }
        read_record(chunk.substr(0, size));
        chunk.remove_prefix(size);
    }
}

void Records::read_record(std::string_view record) {
    const auto take = [&]<class Record>(Record& kept) { kept = fields_at<Record>(record); };
    switch (fields_at<RecordHeader>(record).kind) {
    case Kind::text:
        text_offsets.push_back(texts.size());
        [[fallthrough]];
    case Kind::annotations:
        texts += record;
        return;
    case Kind::function:
        return take(functions.emplace_back());
    case Kind::site:
        return take(sites.emplace_back());
    case Kind::call:
        return take(calls.emplace_back());
    case Kind::node:
        return take(nodes.emplace_back());
    case Kind::pair:
        return take(pairs.emplace_back());
    case Kind::timeline:
        return take(timeline.emplace());
    case Kind::long_op:
        return take(long_op);
    case Kind::step:
        return read_step(record);
    case Kind::pace:
        return take(pace);
    case Kind::step_counts:
        steps_counted_ = 0;
        return take(step_counts_);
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

void Records::read_step(std::string_view record) {
    Step step{fields_at<StepRecord>(record), {}, 0};
    if (steps_counted_ == step_counts_.counts.size() ||
        record.size() < sizeof(StepRecord) + step.record.sites * sizeof(std::uint32_t)) {
        throw BadInput("a step lacks its count or its sites");
    }
    step.count = step_counts_.counts[steps_counted_++];
    for (std::size_t i = 0; i < step.record.sites; ++i) {
        step.sites.push_back(
            fields_at<std::uint32_t>(record, sizeof(StepRecord) + i * sizeof(std::uint32_t)));
    }
    steps.push_back(std::move(step));
}

std::string_view Records::text(std::uint32_t number) const {
    if (number == 0 || number > text_offsets.size()) {
        return {};
    }
    const std::string_view record = std::string_view(texts).substr(text_offsets[number - 1]);
    return record.substr(std::min(sizeof(TextRecord), record.size()),
                         fields_at<TextRecord>(record).length);
}

// Each kind refers only to those before it.
std::string Records::bytes() const {
    std::string out = texts;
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
