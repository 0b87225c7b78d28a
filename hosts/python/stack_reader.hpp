// Reads a thread's stack from another thread, without the GIL.
//
// The thread may be halfway through a call, or run on meanwhile, so any word that is read may be
// rubbish. Only memory that is known to be mapped is read directly, and the kernel reads the rest.
// A pointer is believed to be code only if it looks like live code and the frame's pc lies within
// it. The caller holds the profiler's mutex, without which neither code nor a chunk of the frame
// stack is freed.
#pragma once

#include "hosts/python/code_table.hpp"
#include "runcore/sample/snapshot.hpp"

#include <pthread.h>

namespace opscope::python {

class StackReader {
public:
    struct Place {
        const Code* code;
        const Unit* pc;
    };

    /// Whether the system lets a process read its own memory through the kernel.
    static bool is_possible();

    StackReader(const PyThreadState* state, pthread_t thread, CodeTable& codes);

    /// Returns false if the stack would not hold still.
    bool read();

    /// Innermost first.
    const std::vector<Place>& places() const { return places_; }
    /// Whether the stack has more frames than a sample keeps.
    bool is_truncated() const { return frames_.size() > StackSnapshot::depth_limit; }

private:
    struct Range {
        std::uintptr_t begin = 0;
        std::size_t size = 0;
    };

    struct RawFrame {
        PyCodeObject* code;
        const Unit* pc;
    };

    bool is_mapped(const void* address, std::size_t size);
    bool copy(void* to, const void* from, std::size_t size);
    bool copy_frame(Frame& to, const Frame* from);
    bool walk(bool strictly);
    bool identify();

    const PyThreadState* state_;
    CodeTable& codes_;
    Range c_stack_;
    const _PyStackChunk* chunk_ = nullptr; ///< The one that the walk has come to.
    std::vector<RawFrame> frames_;
    std::vector<Place> places_;
};

} // namespace opscope::python
