// Writes a command's output so that a failure loses nothing.
#pragma once

#include <functional>
#include <iosfwd>
#include <span>
#include <string>

namespace opscope::cli {

/// Throws `std::runtime_error` if `path` is one of the inputs under any name, or plainly cannot be
/// written. Call it before a long read, so that the user does not wait to be refused.
void check_output(const std::string& path, std::span<const std::string> inputs);

/// Checks `path`, and gives `write` a stream to it. `-` is stdout, and a device or FIFO is written
/// directly. A file is replaced only once all of it is written: if `write` throws or the disk is
/// full, it stays as it was. Throws `std::runtime_error`, naming the file and the cause.
void write_output(const std::string& path, std::span<const std::string> inputs,
                  const std::function<void(std::ostream&)>& write);

} // namespace opscope::cli
