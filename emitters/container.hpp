// The layout of the container that holds totals and binary traces. docs/formats.md explains it.
#pragma once

#include "lineinfo/ids.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

namespace opscope::container {

static_assert(std::endian::native == std::endian::little, "the container is little-endian");

inline constexpr std::array<char, 8> magic{'\x89', 'O', 'P', 'S', 'C', 'O', 'P', 'E'};
/// Version 2 is version 1 with step records, without which a reader would miss op counts.
inline constexpr std::uint32_t version = 2;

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
    /// A key, a NUL and a value; a later one replaces an earlier. `thread` (its name) and
    /// `thread_start` are about the chunk's thread, `warning` may repeat, and the others are about
    /// the run. Among them are `format`, `mode`, `clock`, `command`, `language`, `pid`, `run`,
    /// `rate`, `annotations` and `canonical` (1 if pprof text would have been so), `clock_read_ps`
    /// (what a read of the clock cost), `method` (`wrapper`, `hook`, `remote`, or `none` if no op
    /// is seen) and `no_wrapper` (why the hook took over).
    note = 1,
    source = 2, ///< A file's name, a NUL and its text. A later one replaces an earlier.
    totals = 3, ///< Whole records of totals_records.hpp. Ids carry on from the thread's last chunk.
    trace = 4,  ///< Whole events of trace.hpp. State carries on from the thread's last chunk.
    /// The run ended in good order. It may hold the sum of `checksum` over the run's notes,
    /// sources, totals and traces.
    end = 5,
    status = 6, ///< A `Status`; a later one replaces an earlier.
};

struct ChunkHeader {
    ChunkType type;
    ThreadId thread;
    std::uint32_t capacity; ///< Bytes from the end of this header to the next chunk.
    std::uint32_t used;     ///< How many of them hold data. It grows while the program runs.
};

/// How a process ended, for one that had no chance to write its end mark.
enum class Ending : std::uint32_t {
    unknown = 0, ///< It is still running, or was killed.
    exit = 1,
    exec = 2,
    terminated = 3, ///< Another process of the program sent it SIGTERM, as a pool does.
};

/// Why a run lacks something, however it ended.
enum class Loss : std::uint32_t {
    none = 0,
    out_of_memory = 1,
    write_failed = 2,
    no_sampler = 3,
    run_killed = 4, ///< The command that started this process, or that it became, was killed.
};

constexpr std::string_view words_for(Loss loss) {
    switch (loss) {
    case Loss::out_of_memory:
        return "recording stopped early, because the program ran out of memory";
    case Loss::write_failed:
        return "recording stopped early, because the file could no longer be written";
    case Loss::no_sampler:
        return "part of the run is missing, because the sampler could not be started";
    case Loss::run_killed:
        return "the run was killed";
    default:
        return "part of the run is missing";
    }
}

/// What can be said of a run with one store: from a signal handler, with no memory or descriptor
/// left, or by another process. It is the first chunk, and the only one that changes after the end.
struct Status {
    std::uint32_t pid = 0;
    Ending ending = Ending::unknown;
    Loss loss = Loss::none;
    std::uint32_t has_unwritten_chunks = 0; ///< If 1, the run is whole only with its end mark.
    std::uint32_t lost_children = 0;        ///< Forked processes that could not open a profile.
    std::int32_t lost_children_errno = 0;
    // Version 1 ends here. These two are noted as the process ends, and the first at each sample.
    std::uint64_t elapsed_ns = 0; ///< Since the note `start_time`; 0 if unknown.
    std::uint64_t peak_bytes = 0; ///< The most memory that has been resident; 0 if unknown.
};

/// How a file begins.
struct Preamble {
    FileHeader file;
    ChunkHeader chunk{ChunkType::status, ThreadId{}, sizeof(Status), sizeof(Status)};
    Status status;
};

template <class Fields>
std::string_view bytes_of(const Fields& fields) {
    return {reinterpret_cast<const char*>(&fields), sizeof fields};
}

/// A finished chunk as it is written: with no more room than its `header.used` bytes of data need.
inline std::string whole_chunk(ChunkHeader header, const char* data) {
    header.capacity = static_cast<std::uint32_t>(aligned(header.used));
    std::string bytes(bytes_of(header));
    bytes.append(data, header.used).resize(sizeof header + header.capacity);
    return bytes;
}

/// Of a chunk with `data` in use. Every step can be undone, so a change within one word always
/// changes the result.
inline std::uint64_t checksum(const ChunkHeader& header, std::string_view data) {
    std::uint64_t sum = data.size();
    const auto mix = [&sum](std::uint64_t word) {
        sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15, 32);
    };
    mix(std::uint64_t{raw(header.thread)} << 32 | raw(header.type));
    std::uint64_t word = 0;
    for (; data.size() >= sizeof word; data.remove_prefix(sizeof word)) {
        std::memcpy(&word, data.data(), sizeof word);
        mix(word);
    }
    word = 0;
    data.copy(reinterpret_cast<char*>(&word), sizeof word);
    mix(word);
    return sum;
}

} // namespace opscope::container
