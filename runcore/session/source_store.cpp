#include "runcore/session/source_store.hpp"

#include "emitters/io/owned_descriptor.hpp"
#include "lineinfo/catalog.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace opscope {
namespace {

/// Reading a pipe or a device would take the program's input, so only a regular file is opened.
std::string read_regular_file(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
        static_cast<std::size_t>(status.st_size) > SourceStore::largest_file) {
        return {};
    }
    std::string text(static_cast<std::size_t>(status.st_size), '\0');
    const OwnedFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const bool whole = file && read(file.get(), text.data(), text.size()) == status.st_size;
    return whole ? text : std::string();
}

} // namespace

void SourceStore::keep(std::string_view file, std::string_view text) {
    if (bytes_ + text.size() <= most_bytes && texts_.emplace(file, text).second) {
        bytes_ += text.size();
    }
}

std::string SourceStore::name(std::string_view origin, std::string_view text) {
    auto known = names_by_hash_.find(origin);
    if (known == names_by_hash_.end()) {
        if (names_ >= most_texts) {
            return std::string(truncated_name);
        }
        known = names_by_hash_.try_emplace(std::string(origin)).first;
    }
    auto& names = known->second;
    const std::size_t hash = std::hash<std::string_view>{}(text);
    if (const auto found = names.find(hash); found != names.end()) {
        return found->second;
    }
    std::string name(origin);
    if (names.size() >= most_texts_of_one_origin || names_ >= most_texts) {
        return name + " " + std::string(truncated_name);
    }
    if (!names.empty()) {
        name += " #" + std::to_string(names.size() + 1);
    }
    ++names_;
    keep(name, text);
    return names[hash] = name;
}

bool SourceStore::keep_lines(std::string_view file, const Lines& lines, bool replace) {
    constexpr std::uint32_t last_line = 1'000'000;
    if (!pieces_.contains(file) && pieces_.size() >= most_texts) {
        return false;
    }
    const auto [found, is_new] = pieces_.try_emplace(std::string(file));
    auto& known = found->second;
    if (is_new && (replace || text_of(file).empty())) {
        known.emplace();
    }
    bool has_grown = false;
    for (auto line = lines.begin(); known && line != lines.end() && line->first <= last_line;
         ++line) {
        const auto [kept, is_added] = known->try_emplace(line->first, line->second);
        has_grown = has_grown || is_added;
        if (kept->second != line->second || bytes_ > most_bytes) {
            known.reset();
            texts_[found->first].clear();
            return true;
        }
    }
    if (has_grown) {
        std::string& text = texts_[found->first] = {};
        std::uint32_t next = 1;
        for (auto line = known->lower_bound(1); line != known->end(); ++line) {
            text.append(line->first - std::exchange(next, line->first + 1), '\n')
                .append(line->second) += '\n';
        }
        bytes_ += text.size(); // The profile keeps each version.
    }
    return has_grown;
}

std::string SourceStore::text_of(std::string_view file) const {
    if (const auto kept = texts_.find(file); kept != texts_.end()) {
        return kept->second;
    }
    const std::string path(file);
    std::string text = read_regular_file(path);
    return text.empty() && !path.starts_with('/') ? read_regular_file(first_folder_ + "/" + path)
                                                  : text;
}

} // namespace opscope
