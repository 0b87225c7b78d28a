// How Perl's code is named in a profile. It needs no interpreter.
#pragma once

#include <string>
#include <string_view>

namespace opscope::perl {

inline bool is_eval_name(std::string_view file) {
    return file.starts_with("(eval ");
}

/// Perl keeps a name in Latin-1 when it can.
inline std::string utf8_of(std::string_view name, bool is_utf8) {
    std::string out;
    for (const unsigned char byte : name) {
        if (byte >= 0x80 && !is_utf8) {
            out += static_cast<char>(0xc0 | byte >> 6);
            out += static_cast<char>(0x80 | (byte & 0x3f));
        } else {
            out += static_cast<char>(byte);
        }
    }
    return out;
}

/// The file of a string eval that was run at this place.
inline std::string eval_at(std::string_view file, unsigned long line) {
    return "(eval at " + std::string(is_eval_name(file) ? "eval" : file) + ":" +
           std::to_string(line) + ")";
}

/// The frame of a file that is being loaded.
inline std::string loading_of(std::string_view file, bool by_do) {
    return (by_do ? "(do " : "(require ") + std::string(file) + ")";
}

} // namespace opscope::perl
