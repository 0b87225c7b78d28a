#include "emitters/io/file_lock.hpp"

#include "emitters/io/owned_descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

namespace opscope {
namespace {

bool try_lock(int descriptor, int kind) {
    return flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

} // namespace

bool lock_for_recording(int descriptor) {
    return try_lock(descriptor, LOCK_EX);
}

bool is_being_recorded(const std::string& path) {
    const OwnedFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file && !try_lock(file.get(), LOCK_SH);
}

int reopen(int descriptor, int access) {
    const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
    return descriptor < 0 ? -1 : open(path.c_str(), access | O_CLOEXEC);
}

} // namespace opscope
