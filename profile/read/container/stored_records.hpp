// Takes a totals chunk apart, for the reader of profiles and for that of windows alike.
#pragma once

#include "emitters/totals_records.hpp"
#include "profile/read/container/chunk_reader.hpp"

#include <cstring>
#include <functional>
#include <vector>

namespace opscope::profile {

/// A fault in a record, found by code that does not know where the record lies in the file.
class BadRecord : public BadInput {
public:
    using BadInput::BadInput;
};

/// Calls `read` with the kind and the bytes of each record. A last one that the end of the file cut
/// is left out. A `BadRecord` becomes a `BadInput` that names the record's place.
void for_each_record(const StoredChunk& chunk,
                     const std::function<void(totals::Kind, std::string_view record)>& read);

/// The fields at the start of `bytes`. Throws `BadRecord` if there are too few.
template <class Fields>
Fields fields_of(std::string_view bytes) {
    Fields fields{};
    if (bytes.size() < sizeof fields) {
        throw BadRecord("a record is too short for its kind");
    }
    std::memcpy(&fields, bytes.data(), sizeof fields);
    return fields;
}

/// The optional fields that follow those of a `Record`. They are all 0 if it has none.
template <class Record, class Tail>
Tail tail_of(std::string_view record) {
    return record.size() < sizeof(Record) + sizeof(Tail)
               ? Tail{}
               : fields_of<Tail>(record.substr(sizeof(Record)));
}

/// The text that a text record holds. Throws `BadRecord`.
std::string_view text_in(std::string_view record);

/// Returns `number`, or throws `BadRecord` unless it names one of the first `count` records.
std::uint32_t checked_number(std::uint32_t number, std::size_t count);

template <class Rows>
auto& numbered(Rows& rows, std::uint32_t number) {
    return rows[checked_number(number, rows.size()) - 1];
}

/// Whether an inclusive figure is that of a call that had not ended: see `totals::CallRecord`.
inline bool is_open(std::uint64_t inclusive) {
    return static_cast<std::int64_t>(inclusive) < 0;
}

inline bool is_open(const totals::CallRecord& call) {
    return is_open(call.inclusive.ops) || is_open(call.inclusive.ns);
}

/// The inclusive figure as it would be if its call ended when the thread's total was `total`.
inline std::uint64_t closed(std::uint64_t inclusive, std::uint64_t total) {
    const std::uint64_t figure = is_open(inclusive) ? inclusive + total + 1 : inclusive;
    return is_open(figure) ? 0 : figure;
}

/// A step record, with the site numbers that follow it and the count that lies apart from it.
struct StoredStep {
    totals::StepRecord record;
    std::vector<std::uint32_t> sites;
    std::uint64_t count;
};

/// Gives each step of a thread the next count of the last `StepCountsRecord`. Throws `BadRecord`.
class StepCounts {
public:
    void read_counts(std::string_view record);
    StoredStep read_step(std::string_view record);

private:
    totals::StepCountsRecord stored_{};
    std::size_t used_ = stored_.counts.size();
};

} // namespace opscope::profile
