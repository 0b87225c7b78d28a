#include "remote/process.hpp"

#include "remote/refusal.hpp"
#include "runcore/record/clock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/uio.h>

namespace opscope::remote {
namespace {

/// `NSpid` has an id for each level of nested containers, the innermost last.
pid_t innermost_id(const std::string& status, pid_t otherwise) {
    const std::vector<long> ids = status_numbers(status, "NSpid");
    return ids.empty() ? otherwise : static_cast<pid_t>(ids.back());
}

/// Opens the file that `place`, an `O_PATH` descriptor, refers to. It refuses a device or a pipe,
/// since to open one could block or have an effect.
OwnedFd open_regular_file(const OwnedFd& place) {
    struct stat status {};
    if (!place || fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return OwnedFd();
    }
    return OwnedFd(open(place.path().c_str(), O_RDONLY | O_CLOEXEC));
}

OwnedFd open_regular_file(const std::string& path) {
    return open_regular_file(OwnedFd(open(path.c_str(), O_PATH | O_CLOEXEC)));
}

} // namespace

Process::Process(pid_t pid)
    : pid_(pid), own_pid_(innermost_id(read_proc_file(pid, "status"), pid)) {
    const std::optional<Stat> stat = Stat::of(pid);
    if (!stat) {
        throw std::runtime_error(no_such_process(pid));
    }
    name_ = stat->name;
    is_fork_ = stat->is_fork;
    memory_ = OwnedFd(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
    // Address 0 is never mapped, so a trial read of it fails with EFAULT if we may read at all.
    if (char byte = 0; !memory_ || (!copy(&byte, nullptr, 1) && errno != EFAULT)) {
        const int error = errno;
        throw std::runtime_error(
            fmt::format("cannot read {}: {}", title(), explain(Obstacles::of(pid, error))));
    }
}

pid_t Process::thread_known_as(pid_t own_id) const {
    if (own_id == 0 || own_id == own_pid_) {
        return pid_;
    }
    if (own_pid_ == pid_) {
        return own_id;
    }
    for (const pid_t id : threads_of(pid_)) {
        if (innermost_id(read_proc_file(pid_, fmt::format("task/{}/status", id)), id) == own_id) {
            return id;
        }
    }
    return 0;
}

std::string Process::title() const {
    return fmt::format("process {} ({})", pid_, name_);
}

std::uint64_t Process::program_start_ns() const {
    std::uint64_t age = 0;
    for (auto stat = Stat::of(pid_); stat;
         stat = stat->is_fork ? Stat::of(stat->parent) : std::nullopt) {
        // The parent of an orphan is not the process that forked it.
        if (age != 0 && stat->parent == 0) {
            break;
        }
        age = stat->age_ns() + 1;
    }
    return read_system_clock(CLOCK_REALTIME) - age;
}

bool Process::may_read(const struct stat& file) const {
    const std::string status = read_proc_file(pid_, "status");
    const auto has = [&](const char* key, long id) {
        return std::ranges::count(status_numbers(status, key), id) > 0;
    };
    const bool is_in_group = has("Gid", file.st_gid) || has("Groups", file.st_gid);
    return has("Uid", 0) || has("Uid", file.st_uid) ||
           (file.st_mode & (is_in_group ? S_IRGRP : S_IROTH)) != 0;
}

bool Process::is_gone() const {
    // A read of address 0 fails while the memory exists, and gives the end of the file afterwards.
    if (char byte = 0; pread(memory_.get(), &byte, 1, 0) == 0) {
        return true;
    }
    // A child of `vfork` has its parent's memory, which outlasts the child's `exec`.
    const std::optional<Stat> stat = is_fork_ ? Stat::of(pid_) : std::nullopt;
    return stat && !stat->is_fork;
}

std::size_t Process::transfer(std::span<const Transfer> transfers) const {
    constexpr std::size_t at_once = 128;
    std::size_t done = 0;
    while (done < transfers.size()) {
        const auto batch = transfers.subspan(done, std::min(at_once, transfers.size() - done));
        std::array<iovec, at_once> local;
        std::array<iovec, at_once> remote;
        std::size_t ranges = 0;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            local[i] = {batch[i].to, batch[i].size};
            // Neighbours are joined, since the kernel looks up the pages of each range anew.
            if (i > 0 && batch[i].from == at_offset<char>(batch[i - 1].from, batch[i - 1].size)) {
                remote[ranges - 1].iov_len += batch[i].size;
            } else {
                remote[ranges++] = {const_cast<void*>(batch[i].from), batch[i].size};
            }
        }
        ssize_t bytes =
            process_vm_readv(pid_, local.data(), batch.size(), remote.data(), ranges, 0);
        for (const Transfer& each : batch) {
            if ((bytes -= static_cast<ssize_t>(each.size)) < 0) {
                return done;
            }
            ++done;
        }
    }
    return done;
}

// The new descriptor could lead to a program that the process has executed meanwhile. So `is_gone`
// is asked after it has been opened.
void Process::write_word(const std::uint64_t* address, std::uint64_t value) const {
    const OwnedFd writable(open(memory_.path().c_str(), O_WRONLY | O_CLOEXEC));
    if (writable && !is_gone()) {
        [[maybe_unused]] const ssize_t size =
            pwrite(writable.get(), &value, sizeof value, static_cast<off_t>(word(address)));
    }
}

std::string Process::path_of(const std::string& path) const {
    return fmt::format("/proc/{}/{}{}", pid_, path.starts_with('/') ? "root" : "cwd/", path);
}

// A plain `open` below /proc/PID/root would follow an absolute link from our root, and so out of
// the process's container; and /dev/stdin would lead to our own input.
OwnedFd Process::open_file(const std::string& path) const {
    if (path.starts_with('/')) {
        const OwnedFd root(open(path_of("/").c_str(), O_PATH | O_CLOEXEC));
        const open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT};
        const OwnedFd place(
            static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
        // Linux has this call from 5.6 on, and a seccomp filter may forbid it.
        if (place || (errno != ENOSYS && errno != EPERM)) {
            return open_regular_file(place);
        }
    }
    return open_regular_file(path_of(path));
}

OwnedFd Process::open_file(const Mapping& mapping) const {
    if (mapping.is_main_program) {
        return open_regular_file(fmt::format("/proc/{}/exe", pid_));
    }
    // Only root may open this, but it leads to a file that has been deleted too.
    if (OwnedFd file = open_regular_file(
            fmt::format("/proc/{}/map_files/{:x}-{:x}", pid_, mapping.start, mapping.end));
        file || mapping.is_deleted) {
        return file;
    }
    // The path is from our root if the file can be reached from there, or else from the process's.
    OwnedFd file = open_file(mapping.path);
    return file ? std::move(file) : open_regular_file(mapping.path);
}

} // namespace opscope::remote
