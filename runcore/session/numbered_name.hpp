// The names that a profile tries in turn when its own is taken: NAME, NAME.2, NAME.3 and so on.
#pragma once

#include <sys/types.h>

#include <array>
#include <charconv>
#include <climits>
#include <string_view>

namespace opscope {

/// A pid comes twice when a process executes another program, and when the kernel reuses it.
/// This allocates nothing, so a signal handler may use it.
class NumberedName {
public:
    explicit NumberedName(std::string_view name) : size_(name.copy(text_.data(), PATH_MAX)) {}

    NumberedName(std::string_view prefix, pid_t pid) : NumberedName(prefix) {
        size_ = std::to_chars(&text_[size_], text_.end(), pid).ptr - text_.data();
    }

    const char* c_str() const { return text_.data(); }

    void next() {
        text_[size_] = '.';
        std::to_chars(&text_[size_ + 1], text_.end(), ++number_);
    }

private:
    std::array<char, PATH_MAX + 32> text_{};
    std::size_t size_; ///< Of the first name.
    int number_ = 1;
};

} // namespace opscope
