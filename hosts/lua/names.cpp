#include "hosts/lua/names.hpp"

#include <algorithm>
#include <span>

namespace opscope::lua {
namespace {

using Tokens = std::span<const std::string_view>;

bool is_word_byte(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_';
}

bool is_word(std::string_view token) {
    return !token.empty() && is_word_byte(token[0]);
}

/// A dotted name is one token, and so is a quoted string.
std::size_t token_length(std::string_view text) {
    std::size_t end = 1;
    if (is_word(text)) {
        while (end < text.size() &&
               (is_word_byte(text[end]) ||
                ((text[end] == '.' || text[end] == ':') && is_word(text.substr(end + 1))))) {
            ++end;
        }
    } else if (text[0] == '"' || text[0] == '\'') {
        while (end < text.size() && text[end] != text[0]) {
            end += text[end] == '\\' ? 2 : 1;
        }
        ++end;
    } else if (text.starts_with("==") || text.starts_with("~=") || text.starts_with("<=")) {
        ++end; // Not `>=`, which may be the end of `<const>=`.
    }
    return std::min(end, text.size());
}

std::vector<std::string_view> tokens_of(std::string_view line) {
    std::vector<std::string_view> tokens;
    while (!line.empty() && !line.starts_with("--")) {
        const std::size_t length = token_length(line);
        if (static_cast<unsigned char>(line[0]) > ' ') {
            tokens.push_back(line.substr(0, length));
        }
        line.remove_prefix(length);
    }
    return tokens;
}

/// The target in `name =`, `name <const> =`, `table[key] =` or `[key] =`, if `before` ends so.
std::string assigned_name(Tokens before) {
    const auto back = [&](std::size_t count) {
        return count <= before.size() ? before[before.size() - count] : std::string_view();
    };
    if (back(1) != "=") {
        return {};
    }
    if (back(2) == "]" && back(4) == "[") {
        const std::string key = "[" + std::string(back(3)) + "]";
        return is_word(back(5)) ? std::string(back(5)) + key : key;
    }
    const std::string_view name = back(2) == ">" && back(4) == "<" ? back(5) : back(2);
    // In `local a, b = function`, the nearest name is the wrong one.
    const bool in_list = back(3) == "," && back(5) == "local";
    return std::string(in_list ? back(4) : is_word(name) ? name : "");
}

Definition definition_at(Tokens tokens, std::size_t keyword) {
    Definition definition;
    std::size_t at = keyword + 1;
    if (at < tokens.size() && is_word(tokens[at])) {
        definition.name = tokens[at++];
        definition.parameters = definition.name.find(':') == std::string::npos ? "" : "self,";
    } else {
        definition.name = assigned_name(tokens.first(keyword));
    }
    for (; at < tokens.size() && tokens[at] != ")"; ++at) {
        if (is_word(tokens[at])) {
            definition.parameters.append(tokens[at]).push_back(',');
        }
    }
    return definition;
}

/// Leaves out the folder of a file. A loaded string, `[string "a/b"]`, has none.
std::string short_place(std::string_view file, std::uint32_t line) {
    const std::size_t folder = file.starts_with('[') ? 0 : file.rfind('/') + 1;
    return std::string(file.substr(folder)) + ":" + std::to_string(line);
}

} // namespace

std::vector<Definition> definitions_in(std::string_view line) {
    // A longer line is minified code, which would be read again for each of its functions.
    constexpr std::size_t longest_line = 2000;
    const std::vector<std::string_view> tokens = tokens_of(line.size() > longest_line ? "" : line);
    std::vector<Definition> definitions;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at] == "function") {
            definitions.push_back(definition_at(tokens, at));
        }
    }
    return definitions;
}

std::string anonymous_name(std::string_view file, std::uint32_t line) {
    return "<" + short_place(file, line) + ">";
}

std::string anonymous_native_name(std::string_view file, std::uint32_t line) {
    return "<C function called at " + short_place(file, line) + ">";
}

} // namespace opscope::lua
