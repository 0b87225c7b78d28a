// The text of the profiled code: files on disk, and code that the program made as it ran.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace opscope {

class SourceStore {
public:
    static constexpr std::size_t largest_file = std::size_t{16} << 20;
    static constexpr std::size_t most_texts_of_one_origin = 200;
    static constexpr std::size_t most_texts = 20'000;
    static constexpr std::size_t most_bytes = std::size_t{64} << 20;

    /// Relative names that the program's current folder lacks are tried in `first_folder`.
    explicit SourceStore(std::string first_folder) : first_folder_(std::move(first_folder)) {}

    void keep(std::string_view file, std::string_view text);

    /// A file name for `text`, made at `origin`: `origin` for the first text, then `origin #2` and
    /// so on. The same text gets the same name again. Past the limits all share the name
    /// `origin [truncated]`, so evaluating strings for ever cannot grow the profile without bound.
    std::string name(std::string_view origin, std::string_view text);

    using Lines = std::map<std::uint32_t, std::string_view>;
    /// Adds lines to a file that exists only in pieces. Where two pieces disagree, it has no text
    /// from then on. A file that has a text of its own is left alone, unless these are to
    /// `replace` it. Returns whether the text changed.
    bool keep_lines(std::string_view file, const Lines& lines, bool replace);

    /// Empty if it cannot be had.
    std::string text_of(std::string_view file) const;

private:
    std::string first_folder_;
    std::map<std::string, std::string, std::less<>> texts_;
    std::map<std::string, std::map<std::size_t, std::string>, std::less<>> names_by_hash_;
    /// The files made of pieces; nothing for one whose pieces disagree, or that has its own text.
    std::map<std::string, std::optional<std::map<std::uint32_t, std::string>>, std::less<>> pieces_;
    std::size_t names_ = 0;
    std::size_t bytes_ = 0;
};

} // namespace opscope
