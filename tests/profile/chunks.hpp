// The bytes of a container, for tests that write one by hand.
#pragma once

#include "emitters/container.hpp"

#include <string>

namespace opscope::test {

template <class Fields>
std::string string_of(const Fields& fields) {
    return std::string(container::bytes_of(fields));
}

inline std::string chunk(container::ChunkType type, const std::string& data) {
    return container::whole_chunk({type, {}, 0, static_cast<std::uint32_t>(data.size())},
                                  data.data());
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
