// The lock that a recorder holds on its file for as long as it lives, which keeps others off it.
#pragma once

#include <string>

namespace opscope {

/// False if another recorder has the file. On a file system with no locks, none ever does.
bool lock_for_recording(int descriptor);

/// Whether a recorder is still writing this file.
bool is_being_recorded(const std::string& path);

/// Opens the same file afresh, or returns -1. Unlike `dup`, this does not share the lock.
int reopen(int descriptor, int access);

} // namespace opscope
