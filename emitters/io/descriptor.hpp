// Using descriptors inside someone else's process, without the program noticing.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <csignal>
#include <initializer_list>
#include <string_view>

namespace opscope {

/// Which file a descriptor is open on. The program may close any descriptor and get its number
/// back for a file of its own, so this is checked before every write.
struct FileIdentity {
    dev_t device = 0;
    ino_t inode = 0;

    static FileIdentity of(int descriptor);
    bool is_open_as(int descriptor) const;
};

class KeepErrno {
public:
    KeepErrno() = default;
    KeepErrno(const KeepErrno&) = delete;
    KeepErrno& operator=(const KeepErrno&) = delete;
    ~KeepErrno() { errno = saved_; }

private:
    int saved_ = errno;
};

/// Keeps from the program the SIGPIPE or SIGXFSZ that our own failed write raises.
class MuteWriteSignals {
public:
    MuteWriteSignals();
    MuteWriteSignals(const MuteWriteSignals&) = delete;
    MuteWriteSignals& operator=(const MuteWriteSignals&) = delete;
    ~MuteWriteSignals();

    /// Takes back the signal that came with `error`.
    void discard(int error);

private:
    sigset_t old_mask_{};
};

/// Returns 0, or the `errno` that stopped it.
int write_all(int descriptor, std::string_view bytes);

/// Moves a descriptor far above the numbers that the program expects its own files to get.
int move_out_of_the_way(int descriptor);

/// Grows the process's table of descriptors for that, while it is cheap: once there is a second
/// thread, the kernel takes about 10 ms over it.
void make_room_for_our_descriptors();

/// Writes to stderr, if that is still the file that it was when we were loaded.
void tell_user(std::string_view text);
/// The same, for a message that must be put together with no allocation.
void tell_user(std::initializer_list<std::string_view> pieces);

} // namespace opscope
