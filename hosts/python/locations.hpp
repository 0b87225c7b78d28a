// Decodes a code object's table of locations, whose format is the same from CPython 3.11 on.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace opscope::python {

/// Where in the source some code units come from.
struct Location {
    std::size_t units = 0;
    std::uint32_t line = 0; ///< 0 if they have none.
    std::uint32_t column = 0;
    std::uint32_t end_column = 0;
};

/// It needs no interpreter, and takes any bytes.
class Locations {
public:
    Locations(std::string_view table, std::uint32_t first_line)
        : table_(table), line_(first_line) {}

    std::optional<Location> next() {
        if (table_.empty()) {
            return std::nullopt;
        }
        const std::uint32_t head = take_byte();
        const std::uint32_t form = head >> 3 & 15;
        Location location{.units = (head & 7) + 1};
        if (form < one_line) {
            const std::uint32_t columns = take_byte();
            location.column = form * 8 + (columns >> 4 & 7);
            location.end_column = location.column + (columns & 15);
        } else if (form < no_columns) {
            line_ += form - one_line;
            location.column = take_byte();
            location.end_column = take_byte();
        } else if (form != nowhere) {
            const std::uint32_t step = take_number();
            line_ += step % 2 == 0 ? step / 2 : -(step / 2);
        }
        if (form == long_form) {
            take_number(); // How many more lines it covers.
            location.column = take_column();
            location.end_column = take_column();
        }
        location.line = form == nowhere || static_cast<std::int32_t>(line_) < 0 ? 0 : line_;
        return location;
    }

private:
    enum Form : std::uint8_t { one_line = 10, no_columns = 13, long_form, nowhere };

    std::uint32_t take_byte() {
        const std::uint8_t byte = table_.empty() ? 0 : table_.front();
        table_.remove_prefix(table_.empty() ? 0 : 1);
        return byte;
    }

    /// Six bits a byte, the lowest first.
    std::uint32_t take_number() {
        std::uint32_t number = 0;
        for (std::uint32_t shift = 0, byte = 64; (byte & 64) != 0 && shift < 32; shift += 6) {
            byte = take_byte();
            number |= (byte & 63) << shift;
        }
        return number;
    }

    /// It is stored plus one, and as 0 if it is not known.
    std::uint32_t take_column() {
        const std::uint32_t stored = take_number();
        return stored == 0 ? 0 : stored - 1;
    }

    std::string_view table_;
    std::uint32_t line_;
};

} // namespace opscope::python
