#include "runcore/session/destination.hpp"

#include "emitters/io/file_lock.hpp"
#include "emitters/io/owned_descriptor.hpp"
#include "emitters/io/status_page.hpp"
#include "runcore/session/numbered_name.hpp"
#include "runcore/session/parrots_file.hpp"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <system_error>

namespace opscope {
namespace {

[[noreturn]] void refuse(const std::string& name) {
    throw std::system_error(errno, std::generic_category(), "cannot write the profile to " + name);
}

/// The pid and start time, which tell this process from all others and survive `exec`.
std::string process_identity() {
    std::array<char, 1024> status{};
    if (const OwnedFd file(open("/proc/self/stat", O_RDONLY | O_CLOEXEC)); file) {
        [[maybe_unused]] const ssize_t size = read(file.get(), status.data(), status.size() - 1);
    }
    constexpr int fields_from_name_to_start_time = 20;
    std::string_view rest(status.data());
    rest.remove_prefix(rest.rfind(')') + 1);
    for (int field = 0; field < fields_from_name_to_start_time; ++field) {
        rest.remove_prefix(rest.find(' ') + 1);
    }
    return std::to_string(getpid()) + ":" + std::string(rest.substr(0, rest.find(' ')));
}

// The first close after a truncation makes ext4 start writing the whole file out. So that close
// comes at once, while there is nothing to write.
bool make_empty(int descriptor) {
    if (ftruncate(descriptor, 0) != 0) {
        return false;
    }
    if (const int again = reopen(descriptor, O_RDONLY); again >= 0) {
        close(again);
    }
    return lseek(descriptor, 0, SEEK_SET) == 0;
}

/// Empties an old profile, unless this very process wrote it before an `exec` freed its lock.
bool replace_old_profile(int descriptor) {
    constexpr const char* attribute = "user.opscope.writer";
    const std::string identity = process_identity();
    std::array<char, 64> writer{};
    fgetxattr(descriptor, attribute, writer.data(), writer.size() - 1);
    static std::atomic<bool> has_written_since_exec{false};
    const bool is_empty = lseek(descriptor, 0, SEEK_END) == 0;
    if (!has_written_since_exec.exchange(true) && identity == writer.data() && !is_empty) {
        return false;
    }
    fsetxattr(descriptor, attribute, identity.data(), identity.size(), 0);
    return is_empty || make_empty(descriptor);
}

} // namespace

bool is_first_process(std::string_view run) {
    return run.empty() || run.starts_with(std::to_string(getpid()) + ":");
}

const char* output_of_run() {
    return std::getenv("OPSCOPE_RUN") ? std::getenv("OPSCOPE_OUTPUT") : nullptr;
}

Destination::Destination(const Settings& settings, std::string folder)
    : settings_(settings), folder_(std::move(folder)),
      output_(settings.output.empty() ? settings.default_output(getpid()) : settings.output),
      child_prefixes_{path_of(output_ + "."), path_of(settings.default_output(0))} {
    child_prefixes_.back().pop_back(); // The pid 0.
}

std::string Destination::path_of(const std::string& name) const {
    return name.starts_with('/') ? name : folder_ + "/" + name;
}

bool Destination::is_stream() const {
    struct stat status {};
    return settings_.writes_to_stream() ||
           (stat(path_of(output_).c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

std::unique_ptr<FileSink> Destination::open_stream() const {
    const int shared = output_ == "stdout"   ? STDOUT_FILENO
                       : output_ == "stderr" ? STDERR_FILENO
                                             : -1;
    const int descriptor = shared >= 0 ? fcntl(shared, F_DUPFD_CLOEXEC, 0)
                                       : open(path_of(output_).c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
        refuse(output_);
    }
    return std::make_unique<FileSink>(descriptor, output_, path_of(output_), shared);
}

// Null means that the file is taken.
std::unique_ptr<FileSink> Destination::claim(const std::string& name, bool replace) const {
    const int descriptor = open(path_of(name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        refuse(name);
    }
    if (!lock_for_recording(descriptor) ||
        !(replace ? replace_old_profile(descriptor) : lseek(descriptor, 0, SEEK_END) == 0)) {
        close(descriptor);
        return nullptr;
    }
    return std::make_unique<FileSink>(descriptor, name, path_of(name));
}

std::unique_ptr<FileSink> Destination::claim_new(const std::string& name) const {
    for (NumberedName each(name);; each.next()) {
        if (auto sink = claim(each.c_str(), false)) {
            return sink;
        }
    }
}

std::unique_ptr<FileSink> Destination::open_for_process(bool forked) {
    const bool stream = is_stream();
    // Two processes' records would mingle in one stream, so there a child has a default name.
    process_file_ = stream ? settings_.default_output(getpid()) : output_;
    if (stream && !forked && is_first_process(settings_.run)) {
        return open_stream();
    }
    // `opscope run` has left the file empty for the first interpreter that comes.
    const bool alone = settings_.run.empty();
    std::optional<std::string> why_not;
    if (!stream && !forked) {
        why_not = settle_with_parrots_profiler(settings_.owner, path_of(output_));
        if (auto sink = why_not ? nullptr : claim(output_, alone)) {
            return sink;
        }
    }
    if (!settings_.children && (forked || !alone)) {
        return nullptr;
    }
    auto sink = claim_new(stream ? process_file_ : output_ + "." + std::to_string(getpid()));
    process_file_ = sink->name();
    if (alone && !forked) {
        tell_user("opscope: " + output_ + " " + why_not.value_or("is in use") +
                  ", so this program writes " + process_file_ + "\n");
    }
    return sink;
}

std::unique_ptr<FileSink> Destination::open_for_thread(std::uint32_t number) const {
    const std::string name = process_file_ + ".t" + std::to_string(number);
    auto sink = claim(name, true);
    sink = sink ? std::move(sink) : claim_new(name);
    // A file that stays open can be written after a change of user, but there may be thousands.
    constexpr std::uint32_t threads_with_open_files = 4;
    if (number > threads_with_open_files) {
        sink->close_between_writes();
    }
    return sink;
}

bool Destination::can_create_files() const {
    std::array<char, PATH_MAX> path{};
    child_prefixes_.front().copy(path.data(), path.size() - 1);
    return faccessat(AT_FDCWD, dirname(path.data()), W_OK | X_OK, AT_EACCESS) == 0;
}

void Destination::mark_terminated(pid_t pid) const {
    for (const std::string& prefix : child_prefixes_) {
        // A process that has executed another program has a further file.
        for (NumberedName path(prefix, pid); const auto status = read_status(path.c_str());
             path.next()) {
            if (status->pid == static_cast<std::uint32_t>(pid) &&
                status->ending == container::Ending::unknown) {
                write_ending(path.c_str(), container::Ending::terminated);
            }
        }
    }
}

} // namespace opscope
