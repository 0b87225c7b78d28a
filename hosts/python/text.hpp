// Spells Python's strings and the names of natives. It needs no interpreter.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace opscope::python {

/// Of a string's `letters`, which are `width` bytes each. The bytes of an undecodable file name are
/// restored.
inline std::string utf8_of(std::string_view letters, std::size_t width) {
    std::string text;
    for (; letters.size() >= width; letters.remove_prefix(width)) {
        std::uint32_t letter = 0;
        std::memcpy(&letter, letters.data(), width);
        const bool is_escaped_byte = letter >= 0xdc80 && letter <= 0xdcff;
        int tail = letter < 0x80 || is_escaped_byte ? 0
                   : letter < 0x800                 ? 1
                   : letter < 0x10000               ? 2
                                                    : 3;
        text += static_cast<char>(tail == 0 ? letter : 0xff80U >> tail | letter >> 6 * tail);
        while (tail-- > 0) {
            text += static_cast<char>(0x80 | (letter >> 6 * tail & 0x3f));
        }
    }
    return text;
}

/// `owner` is a module or a type.
inline std::string qualified(std::string_view owner, std::string_view name) {
    return (owner.empty() || owner == "builtins" ? "" : std::string(owner) + ".").append(name);
}

} // namespace opscope::python
