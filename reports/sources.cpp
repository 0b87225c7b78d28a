#include "reports/sources.hpp"

#include "profile/source_text.hpp"
#include "reports/text.hpp"

#include <filesystem>
#include <fstream>

namespace opscope::reports {
namespace {

constexpr std::uintmax_t largest_source = 64U << 20U;
constexpr const char* disk_note = "sources from disk";

/// Empty unless `path` is an ordinary text file: a VM may name a device, or its bytecode.
std::string read_source(const std::string& path) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size > largest_source) {
        return {};
    }
    std::string text(size, '\0');
    std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size));
    return text.find('\0') == std::string::npos ? text : std::string();
}

const Language* language_of(std::string_view path) {
    const auto* found = std::ranges::find_if(languages, [&](const Language& language) {
        return any_word_of(language.extensions,
                           [&](std::string_view ending) { return path.ends_with(ending); });
    });
    return found == languages.end() ? nullptr : found;
}

} // namespace

void add_sources_from_disk(profile::Profile& profile) {
    for (profile::File& file : profile.files) {
        if (file.source.empty() && !file.is_other_text) {
            file.source =
                profile::with_usual_line_ends(read_source(file.name), language_of(file.name));
            if (!file.source.empty()) {
                profile.notes[disk_note] = "yes";
            }
        }
    }
    drop_texts_that_did_not_run(profile);
}

bool has_sources_from_disk(const profile::Profile& profile) {
    return profile.notes.contains(disk_note);
}

const std::vector<std::string_view>& Sources::lines(profile::Index file) {
    if (lines_[file].empty()) {
        lines_[file] = split_lines((*files_)[file].source);
    }
    return lines_[file];
}

std::string_view Sources::line(profile::Index file, std::uint32_t number) {
    const auto& all = lines(file);
    return number >= 1 && number <= all.size() ? all[number - 1] : std::string_view{};
}

} // namespace opscope::reports
