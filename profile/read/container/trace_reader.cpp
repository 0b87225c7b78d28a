#include "profile/read/container/trace_reader.hpp"

#include "emitters/trace.hpp"

#include <fmt/core.h>
#include <utility>

namespace opscope::profile {
namespace {

/// The chunk ended inside an event. Each event is read whole before it has any effect.
struct RanOut : std::exception {};

} // namespace

inline std::uint64_t TraceReader::number() {
    constexpr unsigned more = 0x80;
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (rest_.empty()) {
            throw RanOut();
        }
        const auto byte = static_cast<unsigned char>(rest_.front());
        rest_.remove_prefix(1);
        value |= std::uint64_t{byte & (more - 1)} << shift;
        if (byte < more) {
            return value;
        }
    }
    fail_at_byte(offset_, "a number is too long");
}

std::uint32_t TraceReader::small_number() {
    const std::uint64_t value = number();
    if (value > UINT32_MAX) {
        fail_at_byte(offset_, "a line or offset is too large");
    }
    return static_cast<std::uint32_t>(value);
}

std::string_view TraceReader::text() {
    const std::uint64_t size = number();
    if (size > rest_.size()) {
        throw RanOut();
    }
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
}

template <class Thing>
Thing& TraceReader::defined(const std::vector<Thing*>& table, std::uint64_t id) const {
    if (id >= table.size() || table[id] == nullptr) {
        fail_at_byte(offset_, "an event refers to a function or site that has not been defined");
    }
    return *table[id];
}

template <class Thing>
Thing*& TraceReader::undefined(std::vector<Thing*>& table, std::uint64_t id) const {
    if (id == 0 || id > limits_.sites) {
        fail_at_byte(offset_, fmt::format("an id is not between 1 and {}", limits_.sites));
    }
    table.resize(std::max<std::size_t>(table.size(), id + 1));
    if (table[id] != nullptr) {
        fail_at_byte(offset_, "an id is defined twice");
    }
    return table[id];
}

std::uint64_t TraceReader::site_at(std::uint64_t distance) const {
    return last_site_ + static_cast<std::uint64_t>(trace::unzigzag(distance));
}

void TraceReader::read_function() {
    const std::uint64_t id = number();
    FunctionInfo info;
    info.line = small_number();
    info.name = text();
    info.file = text();
    info.ns = text();
    info.variant = std::exchange(next_variant_, 0);
    auto*& function = undefined(functions_, id);
    function = &catalog_.function(info);
    if (function->prepared == nullptr) {
        function->id = static_cast<FunctionId>(id); // pprof text shows it.
        emitter_.define(*function);
    }
}

void TraceReader::read_site() {
    const std::uint64_t id = number();
    opscope::Function& function = defined(functions_, number());
    SiteInfo info;
    info.offset = small_number();
    info.line = small_number();
    info.op = text();
    info.file = text();
    for (std::uint64_t count = number(); count > 0; --count) {
        const std::string name(text());
        info.annotations[name] = text();
    }
    auto*& site = undefined(sites_, id);
    site = &catalog_.site(function, info);
    if (site->prepared == nullptr) {
        emitter_.define(*site);
    }
}

void TraceReader::read_enter(Entry entry) {
    opscope::Function& function = defined(functions_, number());
    const opscope::Site* from = frames_.empty() ? nullptr : &frames_.back()->entry;
    if (const std::uint64_t distance = number(); distance != 0) {
        from = &defined(sites_, site_at(distance - 1));
    }
    if (frames_.size() >= limits_.stack_depth) {
        throw BadInput(fmt::format("byte {}: calls nest deeper than the limit of {}", offset_,
                                   limits_.stack_depth));
    }
    frames_.push_back(&function);
    emitter_.enter(function, from, entry);
}

inline void TraceReader::read_op(std::uint64_t distance) {
    const Nanoseconds time = number();
    last_site_ = site_at(distance);
    if (frames_.empty() || time > largest_figure - total_) {
        fail_at_byte(offset_, frames_.empty() ? "an op has no frame" : "a time is impossibly long");
    }
    total_ += time;
    emitter_.op(defined(sites_, last_site_), time);
}

inline void TraceReader::read_event() {
    using trace::Tag;
    const std::uint64_t first = number();
    if (first % 2 == 0) {
        return read_op(first / 2);
    }
    switch (static_cast<Tag>(std::min<std::uint64_t>(first, UINT8_MAX))) {
    case Tag::leave:
        if (frames_.empty()) {
            fail_at_byte(offset_, "a frame ends that never began");
        }
        frames_.pop_back();
        return emitter_.leave();
    case Tag::start:
        return read_enter(Entry::start);
    case Tag::resume:
        return read_enter(Entry::resume);
    case Tag::escape:
        return emitter_.escape(defined(sites_, number()));
    case Tag::end_runloop:
        return emitter_.end_runloop();
    case Tag::function:
        return read_function();
    case Tag::variant:
        next_variant_ = small_number();
        return;
    case Tag::site:
        return read_site();
    }
    fail_at_byte(offset_, fmt::format("an event has the unknown tag {}", first));
}

void TraceReader::read(const StoredChunk& chunk) {
    const std::uint64_t end = chunk.offset + chunk.data.size();
    try {
        for (rest_ = chunk.data; !rest_.empty();) {
            offset_ = end - rest_.size();
            read_event();
        }
    } catch (const RanOut&) {
        if (!chunk.cut) {
            fail_at_byte(offset_, "an event does not fit its chunk");
        }
    }
}

} // namespace opscope::profile
