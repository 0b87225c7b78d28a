// The emitter that keeps every event, in a container's `trace` chunks.
//
// An event is a run of unsigned LEB128 numbers and texts (a length and bytes). If the first number
// is even, the event is an op: half of it is the zigzag difference between the op's site and the
// last op's, and its time in nanoseconds follows. Otherwise it is one of the `trace::Tag`s.
#pragma once

#include "emitters/emitter.hpp"
#include "emitters/io/chunk_file.hpp"

namespace opscope {
namespace trace {

enum class Tag : std::uint8_t {
    leave = 1,
    /// The function's id; then 0 if the caller has no current site, or else 1 plus the zigzag
    /// difference between that site and the last op's.
    start = 3,
    resume = 5, ///< As `start`.
    escape = 7, ///< The site's id.
    end_runloop = 9,
    function = 11, ///< Its id, line, name, file and ns.
    /// Its id, function, offset, line, op and file (empty for the function's); then the number
    /// of its annotations, and a name and a value for each.
    site = 13,
    variant = 15, ///< That of the function which is defined next, if it is not 0.
};

constexpr std::uint64_t zigzag(std::int64_t value) {
    return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

constexpr std::int64_t unzigzag(std::uint64_t value) {
    return static_cast<std::int64_t>((value >> 1) ^ -(value & 1));
}

} // namespace trace

class TraceEmitter final : public Emitter {
public:
    TraceEmitter(ChunkFile& file, ThreadId thread) : file_(file), thread_(thread) {}

    void define(Function& function) override;
    void define(Site& site) override;
    void enter(Function& function, const Site* from, Entry entry) override;
    void leave() override;
    void op(const Site& site, Nanoseconds time) override;
    void escape(const Site& site) override;
    void end_runloop() override;
    void flush() override;

private:
    template <class... Fields>
    void event(const Fields&... fields);
    void next_chunk(std::size_t least);
    std::uint64_t distance_to(const Site& site) const;

    ChunkFile& file_;
    ThreadId thread_;
    Chunk chunk_;
    std::size_t allocated_ = 0;
    std::uint32_t sites_ = 0;
    std::uint32_t last_site_ = 0;
};

} // namespace opscope
