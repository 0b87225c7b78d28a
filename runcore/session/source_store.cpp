#include "runcore/session/source_store.hpp"

#include "lineinfo/catalog.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return {};
    }
    const bool whole = read(file, text.data(), text.size()) == status.st_size;
    close(file);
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
