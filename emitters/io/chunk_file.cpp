#include "emitters/io/chunk_file.hpp"

#include "emitters/io/descriptor.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace opscope {
namespace {

using container::bytes_of;
using container::ChunkHeader;
using container::ChunkType;

/// A whole chunk that holds one value.
template <class Value>
struct SmallChunk {
    SmallChunk(ChunkType type, const Value& held)
        : header{type, ThreadId{}, sizeof held, sizeof held}, value(held) {}

    ChunkHeader header;
    Value value;
};

} // namespace

ChunkFile::ChunkFile(Sink& sink, const Notes& notes)
    : sink_(sink), preamble_size_(write_preamble(notes)), status_(sink.regular_file()),
      mapped_(sink, preamble_size_, status_) {}

std::size_t ChunkFile::write_preamble(const Notes& notes) {
    container::Preamble preamble;
    preamble.status.pid = static_cast<std::uint32_t>(getpid());
    std::string bytes(bytes_of(preamble));
    for (const auto& [key, value] : notes) {
        const std::string note = std::string(key) + '\0' + value;
        const ChunkHeader header{ChunkType::note, {}, 0, static_cast<std::uint32_t>(note.size())};
        add_to_checksum(header, note.data());
        bytes += container::whole_chunk(header, note.data());
    }
    sink_.write(bytes);
    return bytes.size();
}

Chunk ChunkFile::allocate(ChunkType type, ThreadId thread, std::size_t capacity) {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    capacity = container::aligned(capacity);
    const std::size_t size = sizeof(ChunkHeader) + capacity;
    std::list<OpenChunk> added(1); // It joins the others once no allocation is left to fail.
    OpenChunk& open = added.front();
    auto [memory, offset] = mapped_.take(size);
    if (!memory) {
        if (!finished_) {
            status_.set_has_unwritten_chunks();
        }
        open.on_heap.resize(size / sizeof(std::uint64_t));
        memory = reinterpret_cast<char*>(open.on_heap.data());
    }
    auto* header = new (memory) ChunkHeader{type, thread, static_cast<std::uint32_t>(capacity), 0};
    open.header = header;
    open.offset = offset;
    open_chunks_.splice(open_chunks_.begin(), added);
    return {header, memory + sizeof(ChunkHeader), memory + size, open.on_heap.empty()};
}

void ChunkFile::add_to_checksum(const ChunkHeader& header, const char* data) {
    checksum_ += header.used == 0 ? 0 : container::checksum(header, {data, header.used});
}

bool ChunkFile::add_to_checksum_from_file(std::size_t offset) {
    const int file = sink_.regular_file();
    const auto read_at = [file](void* into, std::size_t size, std::size_t at) {
        return pread(file, into, size, static_cast<off_t>(at)) == static_cast<ssize_t>(size);
    };
    ChunkHeader header{};
    if (!read_at(&header, sizeof header, offset) || header.used > header.capacity) {
        return false;
    }
    std::string data(header.used, '\0');
    const bool is_read = read_at(data.data(), data.size(), offset + sizeof header);
    add_to_checksum(header, data.data());
    return is_read;
}

// The owner of a chunk that is not released may still be running, so all works on one copy.
void ChunkFile::write_out(const ChunkHeader& header) {
    const ChunkHeader copy = header;
    const std::string bytes =
        container::whole_chunk(copy, reinterpret_cast<const char*>(&header + 1));
    add_to_checksum(copy, bytes.data() + sizeof copy);
    sink_.write(bytes);
}

void ChunkFile::release(const Chunk& chunk) {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    if (chunk.is_mapped) {
        add_to_checksum(*chunk.header, chunk.begin());
        mapped_.release(reinterpret_cast<const char*>(chunk.header));
    } else if (!finished_) {
        write_out(*chunk.header);
    }
    open_chunks_.erase(std::ranges::find(open_chunks_, chunk.header, &OpenChunk::header));
}

void ChunkFile::add(ChunkType type, ThreadId thread, std::string_view key, std::string_view value) {
    Chunk chunk = allocate(type, thread, key.size() + 1 + value.size());
    chunk.cursor += key.copy(chunk.cursor, key.size()) + 1;
    chunk.cursor += value.copy(chunk.cursor, value.size());
    chunk.publish();
    release(chunk);
}

void ChunkFile::finish() {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    if (std::exchange(finished_, true)) {
        return;
    }
    mapped_.finish();
    bool has_checksum = true;
    open_chunks_.reverse(); // They must be written in the order in which they were made.
    for (const OpenChunk& open : open_chunks_) {
        if (open.on_heap.empty()) {
            has_checksum = has_checksum && add_to_checksum_from_file(open.offset);
        } else {
            write_out(*open.header);
        }
    }
    status_.note_usage();
    if (const auto status = status_.unwritten()) {
        sink_.write(bytes_of(SmallChunk(ChunkType::status, *status)));
    }
    if (has_checksum) {
        sink_.write(bytes_of(SmallChunk(ChunkType::end, checksum_)));
    } else { // The file is out of reach, as after a change of user, but the mappings filled it.
        status_.set_ending(container::Ending::exit);
    }
}

void ChunkFile::disown() {
    finished_ = true;
    mapped_.disown();
}

} // namespace opscope
