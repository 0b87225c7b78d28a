// The layout of the container that holds totals and binary traces. docs/formats.md explains it.
#pragma once

#include "lineinfo/ids.hpp"

#include <array>
#include <bit>
#include <cstddef>

namespace opscope::container {

static_assert(std::endian::native == std::endian::little, "the container is little-endian");

inline constexpr std::array<char, 8> magic{'\x89', 'O', 'P', 'S', 'C', 'O', 'P', 'E'};
inline constexpr std::uint32_t version = 1;

/// Headers, chunks and records all start at a multiple of this. Words of zeros between chunks
/// are padding, and a magic there starts another run.
inline constexpr std::size_t alignment = 8;

constexpr std::size_t aligned(std::size_t size, std::size_t unit = alignment) {
    return (size + unit - 1) / unit * unit;
}

struct FileHeader {
    std::array<char, 8> magic = container::magic;
    std::uint32_t version = container::version;
    std::uint32_t reserved = 0;
};

enum class ChunkType : std::uint32_t {
    /// A key, a NUL and a value; a later one replaces an earlier. `thread` (its name) is about the
    /// chunk's thread, `warning` may repeat, and the others are about the run: `format`, `mode`,
    /// `clock`, `command`, `language`, `pid`, `run`, `rate`, `annotations` and `canonical` (1 if
    /// pprof text would have been so), and `clock_read_ps` (what a read of the clock cost).
    note = 1,
    source = 2, ///< A file's name, a NUL and its text.
    totals = 3, ///< Whole records of totals_records.hpp. Ids carry on from the thread's last chunk.
    trace = 4,  ///< Whole events of trace.hpp. State carries on from the thread's last chunk.
    end = 5,    ///< The run ended in good order.
};

struct ChunkHeader {
    ChunkType type;
    ThreadId thread;
    std::uint32_t capacity; ///< Bytes from the end of this header to the next chunk.
    std::uint32_t used;     ///< How many of them hold data. It grows while the program runs.
};

} // namespace opscope::container
