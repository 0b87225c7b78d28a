// The memory of another process. Nothing that is read from it is trusted.
#pragma once

#include "lineinfo/hash.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace opscope::remote {

/// An address was not mapped, or what lay there made no sense. The process runs on as it is read,
/// so this is no fault, and a second try may succeed.
struct Unreadable : std::runtime_error {
    Unreadable() : std::runtime_error("its memory does not hold what it should") {}
};

inline void expect(bool makes_sense) {
    if (!makes_sense) {
        throw Unreadable();
    }
}

/// The most bytes that are read of a name or a path.
inline constexpr std::size_t longest_text = 4096;
/// The most bytes that are read of any one array, such as a function's bytecode.
inline constexpr std::size_t largest_array = std::size_t{16} << 20;

/// The address that lies so many bytes after `base`.
template <class T>
const T* at_offset(const void* base, std::size_t bytes) {
    return reinterpret_cast<const T*>(word(base) + bytes);
}

/// The pointers that it takes are addresses in the other process.
class Memory {
public:
    struct Transfer {
        void* to;
        const void* from;
        std::size_t size;
    };

    /// Makes the copies in order, and returns how many succeeded before the first that failed.
    [[nodiscard]] virtual std::size_t transfer(std::span<const Transfer> transfers) const = 0;

    bool copy(void* to, const void* from, std::size_t size) const {
        return size == 0 || transfer(std::array{Transfer{to, from, size}}) == 1;
    }
    // Within the process, a host's stack reader has a quicker way to copy from an address that is
    // known to be mapped. From outside, every copy goes through the kernel.
    bool copy_words(void* to, const void* from, std::size_t size) const {
        return copy(to, from, size);
    }

    // The rest throw `Unreadable`.

    template <class T>
    [[nodiscard]] T read(const T* address, std::size_t size = sizeof(std::array<T, 1>)) const {
        T value{};
        expect(copy(&value, address, size));
        return value;
    }

    template <class T>
    [[nodiscard]] std::vector<T> read_array(const T* address, std::size_t count) const {
        constexpr std::size_t each = sizeof(std::array<T, 1>);
        expect(count <= largest_array / each);
        std::vector<T> values(count);
        expect(copy(values.data(), address, count * each));
        return values;
    }

    /// A text of `size` bytes, cut to its first `most`.
    [[nodiscard]] std::string read_text(const char* address, std::size_t size,
                                        std::size_t most = longest_text) const {
        std::string text(std::min(size, most), '\0');
        expect(copy(text.data(), address, text.size()));
        return text;
    }

    /// The text up to a NUL; empty for a null pointer.
    [[nodiscard]] std::string read_c_text(const char* address) const {
        constexpr std::size_t piece = 256; // An aligned piece never crosses into another page.
        std::string text;
        while (address && text.size() < longest_text && text.find('\0') == std::string::npos) {
            const char* next = at_offset<char>(address, text.size());
            text += read_text(next, piece - word(next) % piece);
        }
        return text.substr(0, text.find('\0'));
    }

protected:
    ~Memory() = default;
};

/// Allows only so many reads, so that a host's walk of a circular chain of pointers ends.
class LimitedMemory {
public:
    /// `reads_left` is shared by all copies.
    LimitedMemory(const Memory& memory, std::size_t& reads_left)
        : memory_(&memory), reads_left_(&reads_left) {}

    template <class T>
    T read(const T* address) const {
        expect(*reads_left_ > 0);
        --*reads_left_;
        return memory_->read(address);
    }

private:
    const Memory* memory_;
    std::size_t* reads_left_;
};

} // namespace opscope::remote
