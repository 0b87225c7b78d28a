// Hands out the chunks of a container, in memory that is the file itself wherever that can be.
#pragma once

#include "emitters/container.hpp"
#include "emitters/sink.hpp"

#include <atomic>
#include <list>
#include <mutex>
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
    explicit ChunkFile(Sink& sink);
    ChunkFile(const ChunkFile&) = delete;
    ChunkFile& operator=(const ChunkFile&) = delete;
    ~ChunkFile();

    Chunk allocate(container::ChunkType type, ThreadId thread, std::size_t capacity);
    /// The chunk will not change again, and its memory may go.
    void release(const Chunk& chunk);

    /// Adds a whole note or source.
    void add(container::ChunkType type, ThreadId thread, std::string_view key,
             std::string_view value);

    /// Writes what is left and the end mark. Chunks stay valid for threads that still run.
    void finish();

    /// To hold across `fork`.
    std::mutex& mutex() { return mutex_; }
    /// In a forked child, with the mutex held: cuts all chunks off from the parent's file.
    void disown();

private:
    struct Extent {
        char* begin;
        std::size_t size;
        std::size_t live_chunks;
    };

    char* take_mapped(std::size_t size);
    bool map_extent(std::size_t least);
    void stop_mapping();
    void write_out(const container::ChunkHeader& header);

    Sink& sink_;
    std::mutex mutex_;
    bool mapping_ = true;
    bool finished_ = false;
    std::vector<Extent> extents_;
    std::size_t file_size_ = 0;
    std::size_t spare_ = 0; ///< Free bytes at the end of the last extent.
    std::list<std::vector<std::uint64_t>> on_heap_;
};

} // namespace opscope
