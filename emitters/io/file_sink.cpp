#include "emitters/io/file_sink.hpp"

#include "emitters/io/file_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <utility>

namespace opscope {

FileSink::FileSink(int descriptor, std::string name, std::string path, int shared)
    : descriptor_(move_out_of_the_way(descriptor)), identity_(FileIdentity::of(descriptor_)),
      name_(std::move(name)), path_(std::move(path)), shared_(shared) {}

/// Whether `descriptor_` is open on our file, if need be after opening that again.
bool FileSink::recover() {
    if (closed_ || failed_) {
        return false;
    }
    if (identity_.is_open_as(descriptor_)) {
        return true;
    }
    const KeepErrno keep;
    const int again = shared_ >= 0 ? fcntl(shared_, F_DUPFD_CLOEXEC, 0)
                                   : open(path_.c_str(), O_RDWR | O_APPEND | O_CLOEXEC);
    if (identity_.is_open_as(again)) {
        descriptor_ = move_out_of_the_way(again);
        if (shared_ < 0) {
            lock_for_recording(descriptor_);
        }
        return true;
    }
    const int error = errno;
    if (again >= 0) {
        ::close(again);
    }
    fail(stays_open_ ? "the program closed it"
         : again < 0 ? std::strerror(error)
                     : "another file has taken its name");
    return false;
}

void FileSink::fail(std::string_view cause) {
    if (!failed_.exchange(true)) {
        tell_user({"opscope: cannot write the profile to ", name_, ": ", cause,
                   ". The program goes on, and the profile will be incomplete.\n"});
    }
}

void FileSink::write(std::string_view bytes) {
    if (!recover()) {
        return;
    }
    if (const int error = write_all(descriptor_, bytes); error != 0) {
        fail(std::strerror(error));
    }
    written_ += bytes.size();
    if (tell_when_large_ && written_ > large_size_) {
        std::exchange(tell_when_large_, nullptr)();
    }
    if (!stays_open_) {
        close_descriptor();
    }
}

void FileSink::close_between_writes() {
    stays_open_ = false;
    close_descriptor();
}

int FileSink::regular_file() {
    struct stat status {};
    const bool regular =
        shared_ < 0 && recover() && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
    return regular ? descriptor_ : -1;
}

void FileSink::close_descriptor() {
    if (const int descriptor = std::exchange(descriptor_, -1); identity_.is_open_as(descriptor)) {
        ::close(descriptor);
    }
}

void FileSink::close() {
    closed_ = true;
    close_descriptor();
}

} // namespace opscope
