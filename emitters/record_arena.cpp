#include "emitters/record_arena.hpp"

#include <algorithm>

namespace opscope::totals {

char* RecordArena::reserve(std::size_t size) {
    constexpr std::size_t smallest = std::size_t{4} << 10;
    constexpr std::size_t largest = std::size_t{64} << 10;
    if (chunk_.room() < size) {
        const std::size_t capacity = std::max(size, std::clamp(allocated_ / 4, smallest, largest));
        chunk_ = file_.allocate(container::ChunkType::totals, thread_, capacity);
        allocated_ += capacity;
    }
    return chunk_.cursor;
}

void RecordArena::commit(std::size_t fixed_size, std::string_view tail) {
    tail.copy(chunk_.cursor + fixed_size, tail.size());
    chunk_.cursor += container::aligned(fixed_size + tail.size());
    chunk_.publish();
}

} // namespace opscope::totals
