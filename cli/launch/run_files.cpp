#include "cli/launch/run_files.hpp"

#include "cli/command.hpp"
#include "emitters/container.hpp"
#include "emitters/io/file_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <fstream>

namespace opscope::cli {
namespace {

namespace fs = std::filesystem;

/// Keeps other runs off the file for the whole run, where a recorder's `flock` lasts only while it
/// records. This is an `fcntl` lock, which does not block our own recorders' `flock`. On a network
/// file system it would, so there we take no lock.
bool lock_against_other_runs(const OwnedFd& file) {
    struct statfs system {};
    fstatfs(file.get(), &system);
    for (const auto remote : {unsigned{NFS_SUPER_MAGIC}, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC}) {
        if (static_cast<unsigned>(system.f_type) == remote) {
            return true;
        }
    }
    struct flock whole {};
    whole.l_type = F_WRLCK;
    return fcntl(file.get(), F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool is_still_named(const OwnedFd& file, const std::string& path) {
    struct stat opened {};
    struct stat named {};
    return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// Renames an empty file over the old profile, since a report that has the old one mapped would
/// crash if it were truncated. Truncates only where we may not write to the folder.
void replace_with_empty(OwnedFd& file, const std::string& path) {
    const std::string target = fs::canonical(path);
    std::string scratch = target + ".XXXXXX";
    struct stat old {};
    fstat(file.get(), &old);
    if (OwnedFd fresh{mkostemp(scratch.data(), O_CLOEXEC)}) {
        fchmod(fresh.get(), old.st_mode & ACCESSPERMS);
        lock_against_other_runs(fresh);
        if (rename(scratch.c_str(), target.c_str()) == 0) {
            file = std::move(fresh);
            return;
        }
        unlink(scratch.c_str());
    }
    checked(ftruncate(file.get(), 0), "cannot write " + path);
}

/// `.PID`, `.PID.2`, `.t1`, `.PID.t1` and so on.
bool is_childs_suffix(std::string_view suffix) {
    return suffix.size() > 1 && suffix.front() == '.' &&
           suffix.find_first_not_of(".t0123456789") == std::string_view::npos &&
           std::isdigit(static_cast<unsigned char>(suffix.back())) != 0;
}

/// Looks for the run's id among a container's notes, which are at its start. pprof text has no
/// notes, so it is always taken for this run's.
bool is_from_another_run(const std::string& path, const std::string& run) {
    std::string start(std::size_t{1} << 16, '\0');
    std::ifstream(path).read(start.data(), std::ssize(start));
    const std::string note("run\0", 4);
    return start.starts_with({container::magic.data(), container::magic.size()}) &&
           start.find(note) != std::string::npos && start.find(run) == std::string::npos;
}

bool holds_data(const std::string& path) {
    std::error_code missing;
    return fs::is_regular_file(path, missing) && !fs::is_empty(path, missing);
}

} // namespace

bool is_stream(const std::string& output) {
    std::error_code missing;
    // These may lead to a regular file, but that is then the shell's, and not ours to replace.
    for (const char* descriptor : {"/dev/fd/", "/proc/self/"}) {
        if (output.starts_with(descriptor)) {
            return true;
        }
    }
    return output == "stdout" || output == "stderr" || fs::is_other(output, missing);
}

RunFiles::RunFiles(std::string path, pid_t pid) : path_(std::move(path)) {
    const std::string wanted = path_;
    while (!reserve()) {
        path_ += fmt::format(".{}", pid);
    }
    if (path_ != wanted) {
        warn(fmt::format("another run is writing {}, so this one writes {}", wanted, path_));
    }
    earlier_ = siblings();
}

RunFiles::~RunFiles() {
    std::error_code ignored;
    if (!holds_data(path_) && !fs::is_symlink(path_, ignored) && !is_being_recorded(path_)) {
        unlink(path_.c_str());
    }
}

bool RunFiles::reserve() {
    OwnedFd file(checked(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE),
                         "cannot write " + path_));
    if (!lock_against_other_runs(file) || !is_still_named(file, path_) ||
        is_being_recorded(path_)) {
        return false;
    }
    if (holds_data(path_)) {
        replace_with_empty(file, path_);
    }
    reservation_ = std::move(file);
    // `was_truncated` looks for a newer modification time. Those times are coarse, so the file is
    // dated back: otherwise a write just after this could leave its time the same.
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {time(nullptr) - 2, 0}}};
    reserved_at_ = futimens(reservation_.get(), times.data()) == 0 ? times[1] : timespec{};
    return true;
}

bool RunFiles::was_truncated() const {
    struct stat status {};
    return reserved_at_.tv_sec != 0 && fstat(reservation_.get(), &status) == 0 &&
           status.st_size == 0 && status.st_mtim.tv_sec > reserved_at_.tv_sec;
}

// The recorder's `mark_run_as_refused` tells us by dating the file to the epoch.
bool RunFiles::was_refused() const {
    struct stat status {};
    return fstat(reservation_.get(), &status) == 0 && status.st_mtim.tv_sec == 0;
}

bool RunFiles::is_disk_full() const {
    constexpr std::uintmax_t hardly_any = 1 << 20;
    std::error_code unknown;
    return fs::space(path_, unknown).available < hardly_any;
}

RunFiles::Listing RunFiles::siblings() const {
    const std::string name = fs::path(path_).filename();
    Listing found;
    std::error_code error; // The program may have removed the folder.
    for (const auto& entry : fs::directory_iterator(fs::absolute(path_).parent_path(), error)) {
        const std::string other = entry.path().filename();
        if (other.starts_with(name) && is_childs_suffix(other.substr(name.size()))) {
            found[path_ + other.substr(name.size())] = entry.last_write_time(error);
        }
    }
    return found;
}

std::vector<std::string> RunFiles::written(const std::string& run) const {
    std::vector<std::string> paths;
    if (holds_data(path_)) {
        paths.push_back(path_);
    }
    for (const auto& [path, time] : siblings()) {
        const bool is_stale = earlier_.contains(path) && earlier_.at(path) == time;
        if (!is_stale && holds_data(path) && !is_from_another_run(path, run)) {
            paths.push_back(path);
        }
    }
    return paths;
}

} // namespace opscope::cli
