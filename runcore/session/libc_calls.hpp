// Stands in for the few functions of the C library that a profile must know of, and that run no
// handler: those that end a process, and those that the kernel refuses to a process with two
// threads.
#pragma once

namespace opscope {

/// Each stand-in tells `ProcessHooks`, and then does what the program asked. Call it again at any
/// time, to cover libraries that were loaded since.
void watch_libc_calls();

} // namespace opscope
