// Streams JSON through RapidJSON, for every report that writes it.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace opscope::reports {

/// The output is printable ASCII, so no name can reach a terminal as a control character.
/// Text must be valid UTF-8: pass raw bytes through `valid_utf8` or `printable` first.
class JsonWriter {
public:
    /// In `html`, `<` is escaped too, so that no text can end the script element that holds it.
    enum class Target : std::uint8_t { file, html };

    explicit JsonWriter(std::ostream& out, Target target = Target::file)
        : out_(out), target_(target) {}

    void value(std::string_view text);
    void value(std::nullptr_t);
    void value(double number);
    /// A template, so that a string literal does not convert to `bool`.
    template <class Integer>
    requires std::is_integral_v<Integer>
    void value(Integer number) {
        if constexpr (std::is_same_v<Integer, bool>) {
            writer_.Bool(number);
        } else if constexpr (std::is_signed_v<Integer>) {
            writer_.Int64(number);
        } else {
            writer_.Uint64(number);
        }
    }

    /// The next value, array or object belongs to this key.
    JsonWriter& key(std::string_view name) {
        value(name);
        return *this;
    }

    template <class Value>
    void field(std::string_view name, const Value& content) {
        key(name).value(content);
    }

    /// `write_members` writes what goes between the brackets.
    template <class Write>
    void object(const Write& write_members) {
        writer_.StartObject();
        break_line_before('{');
        write_members();
        writer_.EndObject();
        flush_if_due();
    }

    template <class Write>
    void array(const Write& write_members) {
        writer_.StartArray();
        break_line_before('[');
        write_members();
        writer_.EndArray();
        flush_if_due();
    }

    /// An array of plain values.
    template <class Range>
    void values(const Range& range) {
        array([&] {
            for (const auto& item : range) {
                value(item);
            }
        });
    }

    /// The next array or object starts a line, so that line-based tools can read a large file.
    JsonWriter& on_new_line() {
        wants_new_line_ = true;
        return *this;
    }

private:
    /// `bracket` is what was written last.
    void break_line_before(char bracket);
    /// Empties the buffer when it is large, and when the outermost value has ended.
    void flush_if_due();

    std::ostream& out_;
    Target target_;
    bool wants_new_line_ = false;
    rapidjson::StringBuffer buffer_;
    rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer_{
        buffer_};
};

} // namespace opscope::reports
