// Hands out the chunks of a container, in memory that is the file itself wherever that can be.
#pragma once

#include "emitters/io/mapped_file.hpp"
#include "emitters/io/status_page.hpp"

#include <atomic>
#include <list>
#include <mutex>
#include <string>
#include <vector>

namespace opscope {

/// A chunk that is being filled. Its memory starts as zeros.
struct Chunk {
    container::ChunkHeader* header = nullptr;
    char* cursor = nullptr;
    char* end = nullptr;
    bool is_mapped = false; ///< It is in the file already, and need not be released to be safe.

    char* begin() const { return reinterpret_cast<char*>(header + 1); }
    std::size_t room() const { return static_cast<std::size_t>(end - cursor); }

    /// Shows a reader all before `cursor`; until then a killed or running process shows none of it.
    void publish() const {
        std::atomic_ref(header->used)
            .store(static_cast<std::uint32_t>(cursor - begin()), std::memory_order_release);
    }
};

/// What is stored in a chunk of a regular file outlives the process, however that dies. Where
/// the sink cannot be mapped, or the disk is full, chunks are on the heap and are written when
/// released. Any thread may call it.
class ChunkFile {
public:
    using Notes = std::vector<std::pair<std::string_view, std::string>>;

    /// The file begins with `notes` in one write, so no death of the process leaves it without.
    explicit ChunkFile(Sink& sink, const Notes& notes = {});

    Chunk allocate(container::ChunkType type, ThreadId thread, std::size_t capacity);
    /// The chunk will not change again, and its memory may go.
    void release(const Chunk& chunk);

    /// Adds a whole note or source.
    void add(container::ChunkType type, ThreadId thread, std::string_view key,
             std::string_view value);

    StatusPage& status() { return status_; }

    /// Writes what is left and the end mark. Threads that still run may go on using their chunks,
    /// but no longer change the file.
    void finish();

    /// To hold across `fork`.
    std::mutex& mutex() { return mutex_; }
    /// In a forked child, with the mutex held: cuts all chunks off from the parent's file.
    void disown();

private:
    /// A chunk that has not been released.
    struct OpenChunk {
        const container::ChunkHeader* header = nullptr;
        std::size_t offset = 0;             ///< In the file, if it is mapped.
        std::vector<std::uint64_t> on_heap; ///< Its memory, if it is not.
    };

    std::size_t write_preamble(const Notes& notes);
    void write_out(const container::ChunkHeader& header);
    void add_to_checksum(const container::ChunkHeader& header, const char* data);
    bool add_to_checksum_from_file(std::size_t offset);

    Sink& sink_;
    std::mutex mutex_;
    std::uint64_t checksum_ = 0;
    std::size_t preamble_size_;
    StatusPage status_;
    MappedFile mapped_;
    std::list<OpenChunk> open_chunks_; ///< The newest first.
    bool finished_ = false;
};

} // namespace opscope
