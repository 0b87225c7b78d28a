#include "cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <ostream>
#include <system_error>
#include <utility>
#include <vector>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;
using Status = struct stat;
using Writer = std::function<void(std::ostream&)>;

[[noreturn]] void fail(const std::string& path, int error = errno) {
    throw std::system_error(error, std::generic_category(),
                            "cannot write " + (path == "-" ? "standard output" : path));
}

std::optional<Status> status_of(const std::string& path, int descriptor_of_dash) {
    Status status{};
    const int result =
        path == "-" ? ::fstat(descriptor_of_dash, &status) : ::stat(path.c_str(), &status);
    return result == 0 ? std::optional(status) : std::nullopt;
}

/// Unlike `std::filebuf`, it says why a write failed.
class DescriptorBuffer : public std::streambuf {
public:
    DescriptorBuffer(int descriptor, std::string path)
        : descriptor_(descriptor), path_(std::move(path)) {
        setp(buffer_.data(), buffer_.data() + buffer_.size());
    }

protected:
    int sync() override {
        for (const char* next = pbase(); next != pptr();) {
            const auto written = ::write(descriptor_, next, static_cast<size_t>(pptr() - next));
            if (written >= 0) {
                next += written;
            } else if (errno != EINTR) {
                fail(path_);
            }
        }
        setp(pbase(), epptr());
        return 0;
    }

    int_type overflow(int_type next) override {
        sync();
        return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
    }

private:
    int descriptor_;
    std::string path_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
};

void write_to(int descriptor, const std::string& path, const Writer& write) {
    DescriptorBuffer buffer(descriptor, path);
    std::ostream stream(&buffer);
    stream.exceptions(std::ios::badbit); // Lets the buffer's own exception through.
    write(stream);
    buffer.pubsync();
}

void write_and_close(int descriptor, const std::string& path, const Writer& write) {
    if (descriptor < 0) {
        fail(path);
    }
    try {
        write_to(descriptor, path, write);
    } catch (...) {
        ::close(descriptor);
        throw;
    }
    if (::close(descriptor) != 0) { // A network file system reports a full disk only now.
        fail(path);
    }
}

/// The file that a chain of symbolic links leads to, whether or not it exists yet.
fs::path link_target(const std::string& path) {
    constexpr int max_links = 40;
    fs::path target = path;
    std::error_code ignored;
    for (int links = 0; fs::is_symlink(target, ignored); ++links) {
        if (links == max_links) {
            fail(path, ELOOP);
        }
        target = target.parent_path() / fs::read_symlink(target);
    }
    return target;
}

mode_t default_permissions() {
    const mode_t mask = ::umask(0);
    ::umask(mask);
    return DEFFILEMODE & ~mask;
}

void replace(const std::string& path, mode_t permissions, const Writer& write) {
    const fs::path target = link_target(path);
    std::string temporary = target.parent_path() / ".opscope-XXXXXX";
    const int descriptor = ::mkostemp(temporary.data(), O_CLOEXEC);
    if (descriptor < 0) {
        fail(path);
    }
    try {
        ::fchmod(descriptor, permissions); // Some file systems have none to set.
        write_and_close(descriptor, path, write);
        if (::rename(temporary.c_str(), target.c_str()) != 0) {
            fail(path);
        }
    } catch (...) {
        ::unlink(temporary.c_str());
        throw;
    }
}

bool same_file(const std::optional<Status>& a, const std::optional<Status>& b) {
    return a && b && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

} // namespace

void check_output(const std::string& path, std::span<const std::string> inputs) {
    const auto output = status_of(path, STDOUT_FILENO);
    for (const auto& input : inputs) {
        if (same_file(output, status_of(input, STDIN_FILENO)) && S_ISREG(output->st_mode)) {
            throw std::runtime_error("the output would overwrite the input " + input +
                                     ": choose another name with -o");
        }
    }
    if (path == "-") {
        return;
    }
    if (path.empty() || (output && S_ISDIR(output->st_mode))) {
        fail(path, path.empty() ? ENOENT : EISDIR);
    }
    const fs::path writable = output ? fs::path(path) : link_target(path).parent_path() / ".";
    if (::access(writable.c_str(), W_OK) != 0) {
        fail(path);
    }
}

void write_output(const std::string& path, std::span<const std::string> inputs,
                  const Writer& write) {
    check_output(path, inputs);
    const auto existing = status_of(path, STDOUT_FILENO);
    // `/dev/stdout` may lead to a regular file, which the shell holds open and may append to.
    if (path == "-" || same_file(existing, status_of("-", STDOUT_FILENO))) {
        write_to(STDOUT_FILENO, path, write);
    } else if (existing && !S_ISREG(existing->st_mode)) {
        write_and_close(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path, write);
    } else {
        replace(path, existing ? existing->st_mode & ACCESSPERMS : default_permissions(), write);
    }
}

} // namespace opscope::cli
