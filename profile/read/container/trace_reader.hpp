// Replays one thread's binary trace into an emitter.
#pragma once

#include "emitters/emitter.hpp"
#include "lineinfo/catalog.hpp"
#include "profile/read/container/chunk_reader.hpp"

#include <vector>

namespace opscope::profile {

/// Whatever the bytes, the emitter gets well nested events, and definitions before use.
class TraceReader {
public:
    TraceReader(Emitter& emitter, const Limits& limits)
        : emitter_(emitter), limits_(limits), catalog_({limits.sites, limits.sites}) {}

    void read(const StoredChunk& chunk);

private:
    void read_event();
    void read_op(std::uint64_t distance);
    void read_enter(Entry entry);
    void read_function();
    void read_site();

    std::uint64_t number();
    std::uint32_t small_number();
    std::string_view text();
    template <class Thing>
    Thing& defined(const std::vector<Thing*>& table, std::uint64_t id) const;
    template <class Thing>
    Thing*& undefined(std::vector<Thing*>& table, std::uint64_t id) const;
    [[nodiscard]] std::uint64_t site_at(std::uint64_t distance) const;

    Emitter& emitter_;
    Limits limits_;
    Catalog catalog_;
    std::vector<opscope::Function*> functions_;
    std::vector<opscope::Site*> sites_;
    std::vector<opscope::Function*> frames_;
    std::string_view rest_;
    std::uint64_t offset_ = 0; ///< Of the event being read.
    std::uint64_t last_site_ = 0;
    Nanoseconds total_ = 0;
    std::uint32_t next_variant_ = 0;
};

} // namespace opscope::profile
