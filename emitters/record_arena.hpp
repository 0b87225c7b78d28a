// Appends one thread's totals records to a container. A record never moves.
#pragma once

#include "emitters/io/chunk_file.hpp"
#include "emitters/totals_records.hpp"

namespace opscope::totals {

class RecordArena {
public:
    RecordArena(ChunkFile& file, ThreadId thread) : file_(file), thread_(thread) {}

    /// Stores `record`, with its header filled in, and `tail` after it.
    template <class Record>
    Record& add(Record record, std::string_view tail = {}) {
        const std::size_t size = container::aligned(sizeof record + tail.size());
        record.header = {Record::kind, static_cast<std::uint32_t>(size)};
        auto* stored = new (reserve(size)) Record(record);
        commit(sizeof record, tail);
        return *stored;
    }

    /// The same, for a tail of fixed size.
    template <class Record, class Tail>
    Record& add_with(Record record, const Tail& tail) {
        return add(record, {reinterpret_cast<const char*>(&tail), sizeof tail});
    }

private:
    char* reserve(std::size_t size);
    void commit(std::size_t fixed_size, std::string_view tail);

    ChunkFile& file_;
    ThreadId thread_;
    Chunk chunk_;
    std::size_t allocated_ = 0;
};

} // namespace opscope::totals
