#include "reports/json_writer.hpp"

#include <algorithm>
#include <ostream>
#include <string>
#include <utility>

namespace opscope::reports {
namespace {

constexpr std::size_t buffer_bytes = 1 << 16;

bool needs_no_escape(unsigned char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

std::string replaced(std::string_view text, char letter, std::string_view replacement) {
    std::string result;
    for (std::size_t at = 0; (at = text.find(letter)) != std::string_view::npos;) {
        result.append(text.substr(0, at)).append(replacement);
        text.remove_prefix(at + 1);
    }
    result.append(text);
    return result;
}

} // namespace

void JsonWriter::value(std::string_view text) {
    if (!std::ranges::all_of(text, [](char letter) { return needs_no_escape(letter); })) {
        writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
        return;
    }
    // Keys and most names are plain, and RapidJSON would decode them a character at a time.
    writer_.RawValue("\"", 1, rapidjson::kStringType);
    *std::ranges::copy(text, buffer_.Push(text.size() + 1)).out = '"';
}

void JsonWriter::value(std::nullptr_t) {
    writer_.Null();
}

void JsonWriter::value(double number) {
    writer_.Double(number);
}

void JsonWriter::break_line_before(char bracket) {
    if (std::exchange(wants_new_line_, false)) {
        buffer_.Pop(1);
        buffer_.Put('\n');
        buffer_.Put(bracket);
    }
}

void JsonWriter::flush_if_due() {
    if (buffer_.GetSize() < buffer_bytes && !writer_.IsComplete()) {
        return;
    }
    // RapidJSON does not escape DEL or `<`. Both can only be in a string, where an escape is equal.
    const std::string text = replaced({buffer_.GetString(), buffer_.GetSize()}, '\x7f', "\\u007f");
    out_ << (target_ == Target::html ? replaced(text, '<', "\\u003c") : text);
    buffer_.Clear();
}

} // namespace opscope::reports
