#include "emitters/io/status_page.hpp"

#include "emitters/io/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace opscope {
namespace {

using container::Preamble;
using container::Status;

template <class Field>
void write_field(const char* path, std::size_t offset_in_status, Field value) {
    if (const int file = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK); file >= 0) {
        const auto offset = static_cast<off_t>(offsetof(Preamble, status) + offset_in_status);
        [[maybe_unused]] const ssize_t size = pwrite(file, &value, sizeof value, offset);
        close(file);
    }
}

} // namespace

StatusPage::StatusPage(int file) {
    // A mapping shares the lock of the descriptor that made it, and children keep this mapping. So
    // the file is opened afresh.
    if (const int unlocked = reopen(file, O_RDWR); unlocked >= 0) {
        char* page = mappings_.map(unlocked, 0, sizeof(Preamble));
        status_ = page ? &reinterpret_cast<Preamble*>(page)->status : status_;
        close(unlocked);
    }
}

void StatusPage::count_lost_child(int error) {
    store(status_->lost_children_errno, error);
    ++std::atomic_ref(status_->lost_children);
}

std::optional<Status> StatusPage::unwritten() const {
    return status_ == &in_memory_ ? std::optional(in_memory_) : std::nullopt;
}

std::optional<Status> read_status(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return std::nullopt;
    }
    Preamble found;
    const bool has_status = pread(file, &found, sizeof found, 0) == sizeof found &&
                            found.file.magic == container::magic &&
                            found.chunk.type == container::ChunkType::status;
    close(file);
    return has_status ? std::optional(found.status) : std::nullopt;
}

void write_ending(const char* path, container::Ending ending) {
    write_field(path, offsetof(Status, ending), ending);
}

void write_loss(const char* path, container::Loss loss) {
    write_field(path, offsetof(Status, loss), loss);
}

} // namespace opscope
