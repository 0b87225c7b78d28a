// Reads the stack that a recorder keeps, for a VM that has no reader of its own: Parrot, or an
// embedder's.
#pragma once

#include "remote/reader.hpp"

#include <memory>

namespace opscope::remote {

/// A thread's `state` is the address of its entry in the `AttachPage`.
std::unique_ptr<Reader> make_recorder_reader();

} // namespace opscope::remote
