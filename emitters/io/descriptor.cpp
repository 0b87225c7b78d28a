#include "emitters/io/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace opscope {
namespace {

const FileIdentity original_stderr = FileIdentity::of(STDERR_FILENO);

} // namespace

FileIdentity FileIdentity::of(int descriptor) {
    const KeepErrno keep;
    struct stat status {};
    return fstat(descriptor, &status) == 0 ? FileIdentity{status.st_dev, status.st_ino}
                                           : FileIdentity{};
}

bool FileIdentity::is_open_as(int descriptor) const {
    const FileIdentity other = of(descriptor);
    return inode != 0 && other.inode == inode && other.device == device;
}

MuteWriteSignals::MuteWriteSignals() {
    sigset_t muted;
    sigemptyset(&muted);
    sigaddset(&muted, SIGPIPE);
    sigaddset(&muted, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &muted, &old_mask_);
}

MuteWriteSignals::~MuteWriteSignals() {
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): only valid while muted.
void MuteWriteSignals::discard(int error) {
    if (error != EPIPE && error != EFBIG) {
        return;
    }
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, error == EPIPE ? SIGPIPE : SIGXFSZ);
    const timespec no_wait{};
    sigtimedwait(&raised, nullptr, &no_wait);
}

int write_all(int descriptor, std::string_view bytes) {
    const KeepErrno keep;
    MuteWriteSignals mute;
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        const int error = errno;
        if (written >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(written));
        } else if (error == EAGAIN) { // The program made a stream that we share non-blocking.
            pollfd writable{descriptor, POLLOUT, 0};
            poll(&writable, 1, -1);
        } else if (error != EINTR) {
            mute.discard(error);
            return error;
        }
    }
    return 0;
}

int move_out_of_the_way(int descriptor) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const auto floor = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1024) * 3 / 4);
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, floor);
    if (moved < 0) {
        return descriptor;
    }
    close(descriptor);
    return moved;
}

void make_room_for_our_descriptors() {
    const KeepErrno keep;
    close(move_out_of_the_way(open("/", O_PATH | O_CLOEXEC)));
}

void tell_user(std::string_view text) {
    if (original_stderr.is_open_as(STDERR_FILENO)) {
        write_all(STDERR_FILENO, text);
    }
}

void tell_user(std::initializer_list<std::string_view> pieces) {
    std::array<char, PIPE_BUF> text{};
    std::size_t size = 0;
    for (const std::string_view piece : pieces) {
        size += piece.copy(text.data() + size, text.size() - size);
    }
    tell_user(std::string_view(text.data(), size));
}

} // namespace opscope
