// The records in a container's `totals` chunks. The recorder counts in them where they lie.
//
// Texts, annotation sets, functions, sites, calls and nodes are numbered from 1 in the order of
// their records, each kind and each thread apart, and are defined before use; 0 is "none". A reader
// skips kinds that it does not know, and bytes past the fields that it knows.
#pragma once

#include <array>
#include <cstdint>

namespace opscope::totals {

enum class Kind : std::uint32_t {
    text = 1,
    annotations = 2,
    function = 3,
    site = 4,
    call = 5,
    node = 6,
    pair = 7,
    timeline = 8,
    long_op = 9,
    step = 10,
    pace = 11,
    step_counts = 12,
    native = 13,
    place_parts = 14,
    call_parts = 15,
    long_op_parts = 16,
};

struct RecordHeader {
    Kind kind;
    std::uint32_t size; ///< Of the whole record, padding included.
};

struct Cost {
    std::uint64_t ops = 0;
    std::uint64_t ns = 0;
    std::uint64_t samples = 0;

    Cost& operator+=(const Cost& other) {
        ops += other.ops;
        ns += other.ns;
        samples += other.samples;
        return *this;
    }
    Cost& operator-=(const Cost& other) {
        ops -= other.ops;
        ns -= other.ns;
        samples -= other.samples;
        return *this;
    }
};

/// Two parts of a sampled time. They do not overlap, and the rest of it was other work.
struct Parts {
    std::uint64_t wait_ns = 0; ///< The thread was on no core.
    std::uint64_t gc_ns = 0;   ///< It was collecting garbage.

    Parts& operator+=(const Parts& other) {
        wait_ns += other.wait_ns;
        gc_ns += other.gc_ns;
        return *this;
    }
};

/// A site, and the native that it was calling: a text. Either may be 0.
struct Origin {
    std::uint32_t site = 0;
    std::uint32_t native = 0;
};

/// `length` bytes follow.
struct TextRecord {
    static constexpr Kind kind = Kind::text;
    RecordHeader header;
    std::uint64_t length;
};

/// `count` pairs of 32-bit text numbers follow: a name and a value.
struct AnnotationsRecord {
    static constexpr Kind kind = Kind::annotations;
    RecordHeader header;
    std::uint64_t count;
};

struct FunctionRecord {
    static constexpr Kind kind = Kind::function;
    RecordHeader header;
    Cost unplaced; ///< Self cost that belongs to none of its sites, as in mode `calls`.
    std::uint32_t name;
    std::uint32_t file;
    std::uint32_t line;
    std::uint32_t variant; ///< See `FunctionInfo`.
};

struct SiteRecord {
    static constexpr Kind kind = Kind::site;
    RecordHeader header;
    Cost self;
    std::uint64_t escapes;
    std::uint32_t function;
    std::uint32_t op; ///< A text.
    std::uint32_t offset;
    std::uint32_t line;
    std::uint32_t file; ///< A text; 0 means the function's file.
    std::uint32_t annotations;
    /// Most sites nearly always follow one op, the text `usually_after` (0 for none). Only the
    /// executions that followed another op are counted in pair records, and this is their number.
    std::uint64_t after_other_ops;
    std::uint32_t usually_after;
    std::uint32_t number; ///< Its own.
};

/// From version 2, this follows each call record.
struct CallTail {
    std::uint32_t number; ///< Its own.
    std::uint32_t native; ///< A text: the native that the caller was in, and that made the call.
};

struct CallRecord {
    static constexpr Kind kind = Kind::call;
    RecordHeader header;
    /// While a call is open, the thread's total at its start, plus 1, has been taken off each
    /// figure, which makes it negative as a signed number. So one store opens or closes it, and
    /// a reader of a killed or running process closes it by adding the thread's total, plus 1.
    /// Until a sample has been charged in the call, only `ops` may be open.
    Cost inclusive;
    std::uint64_t count;
    std::uint32_t caller;
    std::uint32_t callee;
    std::uint32_t offset;
    std::uint32_t line;
};

/// An `Origin` follows if a native made the node's calls.
struct NodeRecord {
    static constexpr Kind kind = Kind::node;
    RecordHeader header;
    Cost self;
    std::uint64_t calls;
    std::uint32_t parent;
    std::uint32_t function; ///< 0 is `[truncated]`.
};

struct PairRecord {
    static constexpr Kind kind = Kind::pair;
    RecordHeader header;
    std::uint64_t count;
    std::uint32_t first; ///< Texts.
    std::uint32_t second;
};

/// Slot i holds the function that was running i × `slot_ns` into the run, or 0 outside guest code.
struct TimelineRecord {
    static constexpr Kind kind = Kind::timeline;
    RecordHeader header;
    std::uint64_t slot_ns;
    std::uint64_t used;
    std::array<std::uint32_t, 2048> slots;
};

/// What an op that is still running has had so far. The other records lack it.
struct LongOpRecord {
    static constexpr Kind kind = Kind::long_op;
    RecordHeader header;
    std::uint64_t ns;
    std::uint64_t samples;
    std::uint32_t site; ///< 0 if there is none. These two may be defined later.
    std::uint32_t node;
};

/// One way from a dispatch to the next, under a wrapped dispatch table. `sites` 32-bit site numbers
/// follow: the ops that it counts, in order. There can be several, since a VM runs some ops with no
/// dispatch of their own. A reader adds its count to each of those sites' `self.ops`, and to the
/// pair of each with the one before.
struct StepRecord {
    static constexpr Kind kind = Kind::step;
    RecordHeader header;
    std::uint32_t after;      ///< The frame's site before these; 0 if it has run none.
    std::uint32_t dispatched; ///< The site that `form` and `is_retry` are about; 0 if none.
    std::uint32_t form;       ///< A text: the specialised op that ran there. 0 for the plain one.
    std::uint16_t is_retry;   ///< 1 if the VM tried to specialise it, and dispatched it again.
    std::uint16_t sites;
};

/// The counts of the next steps, in order. They lie together so that they take few cache lines.
struct StepCountsRecord {
    static constexpr Kind kind = Kind::step_counts;
    RecordHeader header;
    std::array<std::uint64_t, 127> counts;
};

/// How fast the thread's core was while it was sampled: the summed times of `measure_pace`. A
/// reader scales the price of a stub by their mean.
struct PaceRecord {
    static constexpr Kind kind = Kind::pace;
    RecordHeader header;
    std::uint64_t ns;
    std::uint64_t count;
};

/// The calls of one native from one site, in one node. Its time is a part of theirs.
struct NativeRecord {
    static constexpr Kind kind = Kind::native;
    RecordHeader header;
    std::uint64_t calls;
    std::uint64_t ns;
    std::uint64_t samples;
    Origin origin;
    std::uint32_t node;
    std::uint32_t reserved;
};

/// Of the self time at one site, or in one of its natives, in one node.
struct PlacePartsRecord {
    static constexpr Kind kind = Kind::place_parts;
    RecordHeader header;
    Parts parts;
    Origin origin; ///< Its site is 0 for time that belongs to none of the function's sites.
    std::uint32_t node;
    std::uint32_t function;
};

/// Of a call's inclusive time. It is never open.
struct CallPartsRecord {
    static constexpr Kind kind = Kind::call_parts;
    RecordHeader header;
    Parts parts;
    std::uint32_t call;
    std::uint32_t reserved;
};

/// More of what the `LongOpRecord` says.
struct LongOpPartsRecord {
    static constexpr Kind kind = Kind::long_op_parts;
    RecordHeader header;
    Parts parts;
    std::uint32_t native;
    std::uint32_t reserved;
};

} // namespace opscope::totals
