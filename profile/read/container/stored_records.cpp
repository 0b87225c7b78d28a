#include "profile/read/container/stored_records.hpp"

namespace opscope::profile {

void for_each_record(const StoredChunk& chunk,
                     const std::function<void(totals::Kind, std::string_view record)>& read) {
    using totals::RecordHeader;
    std::string_view rest = chunk.data;
    try {
        while (!rest.empty()) {
            const RecordHeader header = rest.size() < sizeof(RecordHeader)
                                            ? RecordHeader{{}, sizeof(RecordHeader)}
                                            : fields_of<RecordHeader>(rest);
            if (header.size > rest.size() && chunk.cut) {
                return;
            }
            if (header.size > rest.size() || header.size < sizeof header ||
                header.size % container::alignment != 0) {
                throw BadRecord("a record does not fit its chunk");
            }
            read(header.kind, rest.substr(0, header.size));
            rest.remove_prefix(header.size);
        }
    } catch (const BadRecord& fault) {
        fail_at_byte(chunk.offset + chunk.data.size() - rest.size(), fault.what());
    }
}

std::string_view text_in(std::string_view record) {
    const auto stored = fields_of<totals::TextRecord>(record);
    if (stored.length > record.size() - sizeof stored) {
        throw BadRecord("a text is longer than its record");
    }
    return record.substr(sizeof stored, stored.length);
}

std::uint32_t checked_number(std::uint32_t number, std::size_t count) {
    if (number == 0 || number > count) {
        throw BadRecord("a record refers to one that has not been defined");
    }
    return number;
}

void StepCounts::read_counts(std::string_view record) {
    stored_ = fields_of<totals::StepCountsRecord>(record);
    used_ = 0;
}

StoredStep StepCounts::read_step(std::string_view record) {
    StoredStep step{fields_of<totals::StepRecord>(record), {}, 0};
    if (used_ == stored_.counts.size()) {
        throw BadRecord("a step has no count");
    }
    step.count = stored_.counts[used_++];
    record.remove_prefix(sizeof step.record);
    while (step.sites.size() < step.record.sites) {
        step.sites.push_back(fields_of<std::uint32_t>(record));
        record.remove_prefix(sizeof(std::uint32_t));
    }
    return step;
}

} // namespace opscope::profile
