// The bytes of a container, for tests that write one by hand.
#pragma once

#include "emitters/container.hpp"

#include <string>

namespace opscope::test {

template <class Fields>
std::string bytes_of(const Fields& fields) {
    return {reinterpret_cast<const char*>(&fields), sizeof fields};
}

inline std::string chunk(container::ChunkType type, std::string data) {
    const auto used = static_cast<std::uint32_t>(data.size());
    data.resize(container::aligned(used));
    return bytes_of(
               container::ChunkHeader{type, {}, static_cast<std::uint32_t>(data.size()), used}) +
           data;
}

/// A chunk for each `key=value`.
inline std::string note_chunks(std::initializer_list<std::string> notes) {
    std::string chunks;
    for (std::string note : notes) {
        chunks += chunk(container::ChunkType::note, note.replace(note.find('='), 1, 1, '\0'));
    }
    return chunks;
}

} // namespace opscope::test
