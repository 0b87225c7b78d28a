#include "emitters/chunk_file.hpp"

#include "emitters/descriptor.hpp"
#include "lineinfo/hash.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace opscope {
namespace {

using container::ChunkHeader;
using container::ChunkType;

constexpr std::size_t smallest_extent = std::size_t{64} << 10; // A multiple of any page size.
constexpr std::size_t largest_extent = std::size_t{2} << 20;

const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
constexpr int populate_write = 23; // MADV_POPULATE_WRITE, which older kernels refuse harmlessly.

template <class T>
std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

} // namespace

ChunkFile::ChunkFile(Sink& sink) : sink_(sink) {
    const container::FileHeader header;
    if (char* mapped = take_mapped(sizeof header)) {
        std::memcpy(mapped, &header, sizeof header);
    } else {
        sink_.write(bytes_of(header));
    }
}

ChunkFile::~ChunkFile() {
    for (const Extent& extent : extents_) {
        munmap(extent.begin, extent.size);
    }
}

bool ChunkFile::map_extent(std::size_t least) {
    const int file = sink_.regular_file();
    if (file < 0) {
        return false;
    }
    const std::size_t size = container::aligned(
        std::max(least, std::clamp(file_size_ / 2, smallest_extent, largest_extent)),
        smallest_extent);
    const auto offset = static_cast<off_t>(file_size_);
    // With its blocks reserved now, a full disk cannot raise SIGBUS at a later store.
    MuteWriteSignals mute;
    if (const int error = posix_fallocate(file, offset, static_cast<off_t>(size)); error != 0) {
        mute.discard(error);
        return false;
    }
    void* begin = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (begin == MAP_FAILED) {
        return false;
    }
    extents_.push_back({static_cast<char*>(begin), size, 0});
    file_size_ += size;
    spare_ = size;
    return true;
}

void ChunkFile::stop_mapping() {
    mapping_ = false;
    const int file = sink_.regular_file();
    const auto used = static_cast<off_t>(file_size_ - spare_);
    if (file >= 0 && ftruncate(file, used) == 0) {
        lseek(file, used, SEEK_SET);
    }
}

char* ChunkFile::take_mapped(std::size_t size) {
    if (mapping_ && size > spare_ && !map_extent(size)) {
        stop_mapping();
    }
    if (!mapping_) {
        return nullptr;
    }
    Extent& last = extents_.back();
    ++last.live_chunks;
    char* taken = last.begin + last.size - spare_;
    spare_ -= size;
    return taken;
}

Chunk ChunkFile::allocate(ChunkType type, ThreadId thread, std::size_t capacity) {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    capacity = container::aligned(capacity);
    const std::size_t size = sizeof(ChunkHeader) + capacity;
    char* memory = take_mapped(size);
    const bool is_mapped = memory != nullptr;
    if (!is_mapped) {
        memory =
            reinterpret_cast<char*>(on_heap_.emplace_back(size / sizeof(std::uint64_t)).data());
    }
    if (is_mapped && size > page_size) {
        // One call is much cheaper than a fault for each page, and it is off the clock.
        char* first_page = memory - word(memory) % page_size;
        madvise(first_page, static_cast<std::size_t>(memory + size - first_page), populate_write);
    }
    auto* header = new (memory) ChunkHeader{type, thread, static_cast<std::uint32_t>(capacity), 0};
    return {header, memory + sizeof(ChunkHeader), memory + size, is_mapped};
}

void ChunkFile::write_out(const ChunkHeader& header) {
    // A copy, since the owner of an unreleased chunk may still be running.
    ChunkHeader trimmed = header;
    trimmed.capacity = static_cast<std::uint32_t>(container::aligned(trimmed.used));
    std::string bytes(bytes_of(trimmed));
    bytes.append(reinterpret_cast<const char*>(&header + 1), trimmed.capacity);
    sink_.write(bytes);
}

void ChunkFile::release(const Chunk& chunk) {
    const KeepErrno keep;
    const std::lock_guard lock(mutex_);
    const auto* address = reinterpret_cast<const char*>(chunk.header);
    const auto extent = std::ranges::find_if(extents_, [address](const Extent& each) {
        return address >= each.begin && address < each.begin + each.size;
    });
    if (extent == extents_.end()) {
        if (!finished_) {
            write_out(*chunk.header);
        }
        on_heap_.remove_if([&](const auto& each) {
            return reinterpret_cast<const char*>(each.data()) == address;
        });
        return;
    }
    --extent->live_chunks;
    const char* newest = extents_.back().begin;
    std::erase_if(extents_, [newest](const Extent& each) {
        return each.live_chunks == 0 && each.begin != newest && munmap(each.begin, each.size) == 0;
    });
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
    if (mapping_) {
        stop_mapping();
    }
    for (const auto& chunk : on_heap_) {
        write_out(*reinterpret_cast<const ChunkHeader*>(chunk.data()));
    }
    sink_.write(bytes_of(ChunkHeader{ChunkType::end, ThreadId{}, 0, 0}));
}

void ChunkFile::disown() {
    mapping_ = false;
    finished_ = true;
    for (const Extent& extent : extents_) {
        // NOLINTNEXTLINE(bugprone-unused-return-value): it replaces a mapping, so there is room.
        mmap(extent.begin, extent.size, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
}

} // namespace opscope
