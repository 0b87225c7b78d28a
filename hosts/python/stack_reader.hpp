// Reads a thread's stack from another thread, without the GIL.
//
// The thread may be halfway through a call, or run on meanwhile, so any word that is read may be
// rubbish. Only memory that is known to be mapped is read directly, and the kernel reads the rest.
// A pointer is believed to be code only if it looks like live code and the frame's pc lies within
// it. The caller holds the profiler's mutex, without which neither code nor a chunk of the frame
// stack is freed.
#pragma once

#include "hosts/python/code_table.hpp"
#include "hosts/python/frame_walk.hpp"

#include <pthread.h>

namespace opscope::python {

/// The part of the C stack of one of this process's threads that is sure to be mapped.
AddressRange mapped_c_stack(pthread_t thread);

class StackReader {
public:
    struct Place {
        const Code* code;
        const Unit* pc;
    };

    /// Whether the system lets a process read its own memory through the kernel.
    static bool is_possible();

    StackReader(const PyThreadState* state, AddressRange c_stack, CodeTable& codes)
        : state_(state), c_stack_(c_stack), codes_(codes) {}

    /// Reads the stack out of `memory`: see `OwnMemory`. The code objects that its frames name are
    /// looked up in this process. Returns false if the stack would not hold still.
    template <class Memory>
    bool read(const Memory& memory) {
        constexpr int attempts = 8;
        for (int attempt = 1; attempt <= attempts; ++attempt) {
            FrameWalk walk(memory, c_stack_);
            if (walk.copy_stack(state_, frames_, attempt < attempts) && identify()) {
                return true;
            }
        }
        return false;
    }

    /// Innermost first.
    const std::vector<Place>& places() const { return places_; }
    /// Whether the stack has more frames than a sample keeps.
    bool is_truncated() const { return frames_.size() > StackSnapshot::depth_limit; }

private:
    bool identify();

    const PyThreadState* state_;
    AddressRange c_stack_;
    CodeTable& codes_;
    std::vector<RawFrame> frames_;
    std::vector<Place> places_;
};

} // namespace opscope::python
