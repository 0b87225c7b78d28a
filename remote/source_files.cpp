#include "remote/source_files.hpp"

#include "profile/source_text.hpp"

#include <sys/stat.h>

namespace opscope::remote {

const std::string& SourceFiles::text_of(const std::string& file) {
    const auto [entry, is_new] = texts_.try_emplace(file);
    if (is_new) {
        entry->second = profile::with_usual_line_ends(read(file), language_);
        bytes_ += entry->second.size();
    }
    return entry->second;
}

std::string SourceFiles::read(const std::string& file) {
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    constexpr std::uint64_t tick_ns = 20'000'000; // The start of a process is known no better.
    const OwnedFd opened = process_.open_file(file);
    struct stat status {};
    if (!opened || fstat(opened.get(), &status) != 0 || bytes_ > most_bytes ||
        status.st_size > static_cast<off_t>(largest_array) || !process_.may_read(status)) {
        return {};
    }
    std::string text(status.st_size, '\0');
    text.resize(std::max<ssize_t>(pread(opened.get(), text.data(), text.size(), 0), 0));
    // Only a file of code will do. A template engine compiles its own code under the name of the
    // template, whose lines would not match.
    const auto is_extension = [&](std::string_view each) { return file.ends_with(each); };
    if (language_ && !any_word_of(language_->extensions, is_extension) && !text.starts_with("#!")) {
        return {};
    }
    if (status.st_ctim.tv_sec * 1'000'000'000ULL + status.st_ctim.tv_nsec > started_ns_ + tick_ns) {
        changed_.insert(file);
        return {};
    }
    return text;
}

} // namespace opscope::remote
