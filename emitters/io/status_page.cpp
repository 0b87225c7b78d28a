#include "emitters/io/status_page.hpp"

#include "emitters/io/descriptor.hpp"
#include "emitters/io/file_lock.hpp"
#include "emitters/io/owned_descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>

namespace opscope {
namespace {

using container::Preamble;
using container::Status;

template <class Field>
void write_field(const char* path, std::size_t offset_in_status, Field value) {
    if (const OwnedFd file(open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK)); file) {
        const auto offset = static_cast<off_t>(offsetof(Preamble, status) + offset_in_status);
        [[maybe_unused]] const ssize_t size = pwrite(file.get(), &value, sizeof value, offset);
    }
}

/// 0 if it is unknown. What `getrusage` gives may be the peak of the program that started this one.
std::uint64_t peak_memory() {
    const OwnedFd file(open("/proc/self/status", O_RDONLY | O_CLOEXEC));
    std::array<char, 2048> buffer{};
    // The list of the user's groups comes first, and may fill the buffer many times.
    constexpr std::size_t overlap = 64;
    for (off_t offset = 0;; offset += buffer.size() - overlap) {
        const ssize_t size = file ? pread(file.get(), buffer.data(), buffer.size(), offset) : 0;
        if (size <= 0) {
            return 0;
        }
        std::string_view text(buffer.data(), size);
        text.remove_prefix(std::min(text.find("VmHWM:"), text.size()));
        if (const std::size_t end = text.find(" kB"); end != std::string_view::npos) {
            std::uint64_t kilobytes = 0;
            std::from_chars(text.data() + text.find_last_of(" \t", end - 1) + 1, text.data() + end,
                            kilobytes);
            return kilobytes * 1024;
        }
    }
}

} // namespace

StatusPage::StatusPage(int file) {
    // A mapping shares the lock of the descriptor that made it, and children keep this mapping. So
    // the file is opened afresh.
    if (const OwnedFd unlocked(reopen(file, O_RDWR)); unlocked) {
        char* page = mappings_.map(unlocked.get(), 0, sizeof(Preamble));
        status_ = page ? &reinterpret_cast<Preamble*>(page)->status : status_;
    }
}

void StatusPage::note_elapsed() {
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start_;
    store(status_->elapsed_ns, static_cast<std::uint64_t>(elapsed.count()));
}

void StatusPage::note_usage() {
    const KeepErrno keep;
    note_elapsed();
    store(status_->peak_bytes, peak_memory());
}

void StatusPage::count_lost_child(int error) {
    store(status_->lost_children_errno, error);
    ++std::atomic_ref(status_->lost_children);
}

std::optional<Status> StatusPage::unwritten() const {
    return status_ == &in_memory_ ? std::optional(in_memory_) : std::nullopt;
}

std::optional<Status> read_status(const char* path) {
    const OwnedFd file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    Preamble found;
    const bool has_status = file && pread(file.get(), &found, sizeof found, 0) == sizeof found &&
                            found.file.magic == container::magic &&
                            found.chunk.type == container::ChunkType::status;
    return has_status ? std::optional(found.status) : std::nullopt;
}

void write_ending(const char* path, container::Ending ending) {
    write_field(path, offsetof(Status, ending), ending);
}

void write_loss(const char* path, container::Loss loss) {
    write_field(path, offsetof(Status, loss), loss);
}

} // namespace opscope
