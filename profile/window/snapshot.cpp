#include "profile/window/snapshot.hpp"

#include "profile/read/container/chunk_reader.hpp"
#include "profile/read/parse.hpp"

namespace opscope::profile {
namespace {

using container::bytes_of;
using container::ChunkType;

/// Writes a whole container of one run into memory.
class Writer {
public:
    explicit Writer(const container::Status& status)
        : bytes_(bytes_of(container::Preamble{.file{}, .status = status})) {}

    void add(ChunkType type, std::uint32_t thread, std::string_view data) {
        const container::ChunkHeader header{type, ThreadId{thread}, 0,
                                            static_cast<std::uint32_t>(data.size())};
        checksum_ += container::checksum(header, data);
        bytes_ += container::whole_chunk(header, data.data());
    }

    void add(ChunkType type, std::uint32_t thread, const std::string& key,
             const std::string& value) {
        add(type, thread, key + '\0' + value);
    }

    std::string finish() && {
        add(ChunkType::end, 0, std::string(bytes_of(checksum_)));
        return std::move(bytes_);
    }

private:
    std::string bytes_;
    std::uint64_t checksum_ = 0;
};

void read_note(Snapshot& snapshot, const StoredChunk& chunk) {
    const auto [key, value] = chunk.key_and_value();
    if (key == "thread") {
        snapshot.threads[chunk.thread].name = value;
    } else if (key == "thread_start") {
        snapshot.threads[chunk.thread].start_ns = parsed<std::uint64_t>(value).value_or(0);
    } else if (key == "warning") {
        snapshot.warnings.emplace(value);
    } else {
        snapshot.notes[std::string(key)] = value;
    }
}

} // namespace

Snapshot Snapshot::read(Input& input) {
    ChunkReader chunks(input, Limits{});
    if (!chunks.next_run()) {
        throw BadInput("it no longer holds a profile");
    }
    Snapshot snapshot;
    while (const auto chunk = chunks.next()) {
        if (chunk->type == ChunkType::note) {
            read_note(snapshot, *chunk);
        } else if (chunk->type == ChunkType::source) {
            const auto [name, text] = chunk->key_and_value();
            snapshot.sources[std::string(name)] = text;
        } else if (chunk->type == ChunkType::totals && !chunk->cut) {
            snapshot.threads[chunk->thread].records.read(*chunk);
        }
    }
    snapshot.status = chunks.status();
    snapshot.has_ended = chunks.has_ended();
    return snapshot;
}

std::string Snapshot::bytes() const {
    Writer writer(status);
    for (const auto& [key, value] : notes) {
        writer.add(ChunkType::note, 0, key, value);
    }
    for (const std::string& warning : warnings) {
        writer.add(ChunkType::note, 0, "warning", warning);
    }
    for (const auto& [name, text] : sources) {
        writer.add(ChunkType::source, 0, name, text);
    }
    for (const auto& [number, thread] : threads) {
        writer.add(ChunkType::note, number, "thread", thread.name);
        writer.add(ChunkType::note, number, "thread_start", std::to_string(thread.start_ns));
        writer.add(ChunkType::totals, number, thread.records.bytes());
    }
    return std::move(writer).finish();
}

std::string Snapshot::note(const std::string& key) const {
    const auto found = notes.find(key);
    return found == notes.end() ? "" : found->second;
}

std::uint64_t Snapshot::number_noted(const std::string& key) const {
    return parsed<std::uint64_t>(note(key)).value_or(0);
}

} // namespace opscope::profile
