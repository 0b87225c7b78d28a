#include "profile/read/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace opscope::profile {
namespace {

/// Small enough that a block is still in the processor's cache when it is parsed.
constexpr std::size_t block_size = std::size_t{128} << 10;
constexpr std::uint64_t progress_step = std::uint64_t{4} << 20;

[[noreturn]] void fail() {
    throw BadInput(std::generic_category().message(errno));
}

std::uint64_t without_last_zeros(int descriptor, std::uint64_t size) {
    constexpr std::uint64_t reach = std::uint64_t{64} << 20; // More than a recorder reserves.
    std::array<char, 16384> block{};
    for (const std::uint64_t floor = size - std::min(size, reach); size > floor;) {
        const std::size_t count = std::min<std::uint64_t>(size, block.size());
        block.fill(0);
        if (::pread(descriptor, block.data(), count, static_cast<off_t>(size - count)) < 0) {
            break;
        }
        if (block != decltype(block){}) {
            return size - count + std::string_view(block.data(), count).find_last_not_of('\0') + 1;
        }
        size -= count;
    }
    return size;
}

/// Reads rather than maps: a file may shrink under us, and a mapping would then kill the process.
class FileSource : public Source {
public:
    FileSource(const std::string& path, Progress progress)
        : descriptor_(path == "-" ? ::dup(STDIN_FILENO)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
          progress_(std::move(progress)) {
        if (descriptor_ < 0) {
            fail();
        }
        struct stat status {};
        if (::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) {
            size_ = static_cast<std::uint64_t>(status.st_size);
            written_ = without_last_zeros(descriptor_, size_);
        }
#ifdef F_SETPIPE_SZ
        if (S_ISFIFO(status.st_mode)) {
            // The default of 64 KiB makes the writer wait for us at every block.
            ::fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);
        }
#endif
    }

    ~FileSource() override {
        ::close(descriptor_);
    }

    std::size_t read(std::span<char> into) override {
        ssize_t count = 0;
        while ((count = ::read(descriptor_, into.data(), into.size())) < 0) {
            if (errno != EINTR) {
                fail();
            }
        }
        const std::uint64_t before = done_;
        done_ += static_cast<std::uint64_t>(count);
        if (progress_ && before / progress_step != done_ / progress_step) {
            progress_(done_, size_ == 0 ? 0 : std::max(size_, done_));
        }
        return static_cast<std::size_t>(count);
    }

    [[nodiscard]] std::uint64_t written() const override {
        return written_;
    }

private:
    int descriptor_;
    Progress progress_;
    std::uint64_t size_ = 0;
    std::uint64_t done_ = 0;
    std::uint64_t written_ = UINT64_MAX;
};

class MemorySource : public Source {
public:
    explicit MemorySource(std::string_view bytes) : rest_(bytes) {}

    std::size_t read(std::span<char> into) override {
        const std::size_t count = rest_.copy(into.data(), into.size());
        rest_.remove_prefix(count);
        return count;
    }

private:
    std::string_view rest_;
};

} // namespace

void Input::fill(std::size_t size) {
    while (!ended_ && end_ - begin_ < size) {
        make_room();
        const std::size_t count = source_->read({buffer_.get() + end_, capacity_ - end_});
        end_ += count;
        ended_ = count == 0;
    }
}

/// Grows with the bytes that really came, never with a size that the input only claims.
void Input::make_room() {
    if (capacity_ - end_ >= block_size / 2) {
        return;
    }
    const std::size_t held = end_ - begin_;
    if (2 * held >= capacity_) {
        capacity_ = std::max(block_size, 2 * capacity_);
        auto grown = std::make_unique_for_overwrite<char[]>(capacity_); // NOLINT(*-avoid-c-arrays)
        std::copy_n(buffer_.get() + begin_, held, grown.get());
        buffer_ = std::move(grown);
    } else {
        std::copy_n(buffer_.get() + begin_, held, buffer_.get());
    }
    dropped_ += begin_;
    begin_ = 0;
    end_ = held;
}

bool Input::skip(std::uint64_t size) {
    while (size > 0) {
        const std::size_t count = std::min<std::uint64_t>(size, peek(1).size());
        if (count == 0) {
            return false;
        }
        consume(count);
        size -= count;
    }
    return true;
}

Input open_file(const std::string& path, Progress progress) {
    return Input(std::make_unique<FileSource>(path, std::move(progress)));
}

Input open_memory(std::string_view bytes) {
    return Input(std::make_unique<MemorySource>(bytes));
}

} // namespace opscope::profile
