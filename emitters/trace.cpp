#include "emitters/trace.hpp"

#include "lineinfo/hash.hpp"

#include <algorithm>

namespace opscope {
namespace {

using trace::Tag;

constexpr std::size_t longest_varint = 10;

constexpr std::size_t most_bytes(std::uint64_t /*number*/) {
    return longest_varint;
}

constexpr std::size_t most_bytes(Tag /*tag*/) {
    return 1;
}

constexpr std::size_t most_bytes(std::string_view text) {
    return longest_varint + text.size();
}

std::size_t most_bytes(const Annotations& annotations) {
    std::size_t size = longest_varint;
    for (const auto& [name, value] : annotations) {
        size += most_bytes(name) + most_bytes(value);
    }
    return size;
}

char* put(char* out, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        *out++ = static_cast<char>(number | 0x80);
    }
    *out++ = static_cast<char>(number);
    return out;
}

char* put(char* out, Tag tag) {
    return put(out, static_cast<std::uint64_t>(tag));
}

char* put(char* out, std::string_view text) {
    out = put(out, text.size());
    return out + text.copy(out, text.size());
}

char* put(char* out, const Annotations& annotations) {
    out = put(out, annotations.size());
    for (const auto& [name, value] : annotations) {
        out = put(put(out, name), value);
    }
    return out;
}

std::uint32_t id_of(const Site& site) {
    return static_cast<std::uint32_t>(word(site.prepared));
}

} // namespace

template <class... Fields>
void TraceEmitter::event(const Fields&... fields) {
    const std::size_t size = (most_bytes(fields) + ...);
    if (chunk_.room() < size) [[unlikely]] {
        next_chunk(size);
    }
    char* out = chunk_.cursor;
    ((out = put(out, fields)), ...);
    chunk_.cursor = out;
    chunk_.publish();
}

void TraceEmitter::next_chunk(std::size_t least) {
    const Untimed scope = untimed();
    constexpr std::size_t smallest = std::size_t{4} << 10;
    constexpr std::size_t largest = (std::size_t{256} << 10) - sizeof(container::ChunkHeader);
    if (chunk_.header) {
        file_.release(chunk_);
    }
    const std::size_t capacity = std::max(least, std::clamp(allocated_ / 8, smallest, largest));
    chunk_ = file_.allocate(container::ChunkType::trace, thread_, capacity);
    allocated_ += capacity;
}

void TraceEmitter::flush() {
    if (chunk_.header && !chunk_.is_mapped) {
        file_.release(chunk_);
        chunk_ = {};
    }
}

std::uint64_t TraceEmitter::distance_to(const Site& site) const {
    return trace::zigzag(std::int64_t{id_of(site)} - last_site_);
}

void TraceEmitter::define(Function& function) {
    if (function.variant != 0) {
        event(Tag::variant, function.variant);
    }
    event(Tag::function, raw(function.id), function.line, function.name, function.file,
          function.ns);
    function.prepared = this;
}

void TraceEmitter::define(Site& site) {
    const Traits& traits = *site.traits;
    event(Tag::site, ++sites_, raw(site.function->id), site.offset, site.line, traits.op,
          traits.file, *traits.annotations);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only ever turned back.
    site.prepared = reinterpret_cast<void*>(std::uintptr_t{sites_});
}

void TraceEmitter::enter(Function& function, const Site* from, Entry entry) {
    const bool has_site = from && from->is_op();
    event(entry == Entry::start ? Tag::start : Tag::resume, raw(function.id),
          has_site ? 1 + distance_to(*from) : 0);
}

void TraceEmitter::leave() {
    event(Tag::leave);
}

void TraceEmitter::op(const Site& site, Nanoseconds time) {
    event(distance_to(site) << 1, time);
    last_site_ = id_of(site);
}

void TraceEmitter::escape(const Site& site) {
    event(Tag::escape, id_of(site));
}

void TraceEmitter::end_runloop() {
    event(Tag::end_runloop);
}

} // namespace opscope
