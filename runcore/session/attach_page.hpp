// The memory through which `opscope attach`, `top` and `stack` reach a recorded process.
//
// It is private to the process. So the kernel lets only those who could trace the process read it
// or write to it, and no socket, signal or file is needed.
#pragma once

#include "runcore/record/frame_stack.hpp"

#include <array>
#include <climits>
#include <cstdint>

namespace opscope {

struct AttachPage {
    /// How its mapping is named in /proc/PID/maps, after `/memfd:`.
    static constexpr const char* name = "opscope-attach";
    /// Raise it when this layout changes, or that of `FrameStack::Frame`, `Site`, `Traits` or
    /// `Function`, which another process reads too.
    static constexpr std::uint32_t current_version = 1;
    /// A request that has not been renewed for so long is dropped.
    static constexpr Nanoseconds request_lifetime = 1'000'000'000;

    struct Thread {
        std::uint32_t id; ///< The system's; 0 if the entry is free.
        std::uint32_t is_recorded;
        std::array<char, 32> name;
        const void* vm_state; ///< See `Host::vm_state`.
        FrameStack::Addresses frames;
    };

    std::uint32_t version; ///< 0 once the session has ended.
    std::uint32_t pid;     ///< A child of `vfork` has this memory too, but another pid.
    std::array<char, 32> language;
    std::uint32_t follows_calls; ///< If not, a recorder's frames are those of its last sample.
    std::uint32_t writes_totals; ///< To a regular file, which a window can be cut from.
    std::uint32_t is_paused;
    std::uint32_t takes_requests;
    std::uint32_t is_recording;     ///< Kept up to date only if it takes requests.
    std::uint32_t unlisted_threads; ///< 1 once a thread has found `threads` full.

    /// The only part that another process writes. A paused run records while any of these is not 0.
    /// Each belongs to one `opscope attach`, which renews it by storing another value.
    std::array<std::uint64_t, 32> requests;

    std::array<Thread, 256> threads;
    std::array<char, PATH_MAX> output; ///< Children's files are named after it.
};

} // namespace opscope
