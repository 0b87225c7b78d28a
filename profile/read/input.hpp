// The bytes that a reader reads, from a file, a pipe or memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace opscope::profile {

/// A fault of the input. `read` puts the file's name in front of the message.
class BadInput : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    /// Fills the front of `into`, which has room for 16 bytes at least. 0 means the end.
    virtual std::size_t read(std::span<char> into) = 0;
    /// Whether the end came in the middle of an encoding.
    [[nodiscard]] virtual bool cut() const { return false; }
    /// Past this offset, the bytes were still zeros, or not there, when the source was opened.
    [[nodiscard]] virtual std::uint64_t written() const { return UINT64_MAX; }
};

/// A window on a source, which grows only as far as a reader asks.
class Input {
public:
    explicit Input(std::unique_ptr<Source> source) : source_(std::move(source)) {}

    /// All that is buffered, which is `size` bytes at least unless the input ends first. It lasts
    /// until the next `peek`.
    std::string_view peek(std::size_t size) {
        if (end_ - begin_ < size) {
            fill(size);
        }
        return {buffer_.get() + begin_, end_ - begin_};
    }

    /// Passes over bytes that `peek` has shown.
    void consume(std::size_t size) { begin_ += size; }

    /// Passes over any number of bytes without keeping them. False if the input ends first.
    bool skip(std::uint64_t size);

    [[nodiscard]] std::uint64_t offset() const { return dropped_ + begin_; }
    [[nodiscard]] bool cut() const { return source_->cut(); }
    [[nodiscard]] std::uint64_t written() const { return source_->written(); }

private:
    void fill(std::size_t size);
    void make_room();

    std::unique_ptr<Source> source_;
    std::unique_ptr<char[]> buffer_; // NOLINT(*-avoid-c-arrays): a vector would zero it.
    std::size_t capacity_ = 0;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    std::uint64_t dropped_ = 0;
    bool ended_ = false;
};

/// Told how many bytes of a file are read, and its size: 0 for a pipe.
using Progress = std::function<void(std::uint64_t done, std::uint64_t size)>;

/// A path of `-` is stdin.
Input open_file(const std::string& path, Progress progress = {});

/// `bytes` must outlive the input.
Input open_memory(std::string_view bytes);

} // namespace opscope::profile
