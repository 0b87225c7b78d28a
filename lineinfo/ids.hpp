// The small value types that every layer shares.
#pragma once

#include <cstdint>

namespace opscope {

/// Ids count from 1 in order of first use, separately in each thread.
enum class FunctionId : std::uint32_t { none = 0 };

/// Threads count from 0 in the order in which they were first recorded.
enum class ThreadId : std::uint32_t {};

/// A VM's own name for an instruction. It is compared, never dereferenced.
using Pc = const void*;

using Nanoseconds = std::uint64_t;

template <class Id>
constexpr std::uint32_t raw(Id id) {
    return static_cast<std::uint32_t>(id);
}

} // namespace opscope
