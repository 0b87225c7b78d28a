// Copies the frames of a running thread out of a memory: this process's, or another's.
#pragma once

#include "hosts/python/vm.hpp"
#include "lineinfo/hash.hpp"
#include "runcore/sample/snapshot.hpp"

#include <atomic>
#include <cstring>
#include <utility>
#include <vector>

namespace opscope::python {

/// This process's memory. Any other has the same functions. Those that copy return whether they
/// could.
struct OwnMemory {
    /// From an address that is known to be mapped.
    template <class T>
    static T read(const T* address) {
        return *address;
    }

    /// From an address that may be unmapped.
    static bool copy(void* to, const void* from, std::size_t size) {
        return copy_through_kernel(to, from, size);
    }

    /// From aligned words that are known to be mapped. A dead C frame may be poisoned by a
    /// sanitizer, so this is neither checked nor a `memcpy`.
    [[gnu::no_sanitize_address]] static bool copy_words(void* to, const void* from,
                                                        std::size_t size) {
        const auto* source = static_cast<const volatile std::uintptr_t*>(from);
        for (std::size_t i = 0; i < size / sizeof(std::uintptr_t); ++i) {
            const std::uintptr_t value = source[i];
            std::memcpy(static_cast<char*>(to) + i * sizeof value, &value, sizeof value);
        }
        return true;
    }
};

struct AddressRange {
    std::uintptr_t begin = 0;
    std::size_t size = 0;

    bool holds(const void* address, std::size_t bytes) const {
        const std::uintptr_t offset = word(address) - begin;
        return offset < size && offset + bytes <= size;
    }
};

/// What a frame seemed to hold. Any of it may be rubbish.
struct RawFrame {
    PyCodeObject* code;
    const Unit* pc;
    const Frame* address;
    bool may_be_in_c; ///< It is the innermost, or C code has called the one above it.
};

/// Whether a frame of `code`, which has so many units, can be at `pc`.
inline bool holds(const PyCodeObject* code, std::size_t units, const Unit* pc) {
    const std::uintptr_t before_first = word(code) + offsetof(PyCodeObject, co_code_adaptive) - 2;
    return word(pc) % sizeof(Unit) == 0 && word(pc) - before_first <= units * sizeof(Unit);
}

/// One attempt. Its pointers are addresses in `Memory`, and it follows them only through that.
template <class Memory>
class FrameWalk {
public:
    /// `c_stack` is known to be mapped, and may be empty.
    FrameWalk(const Memory& memory, AddressRange c_stack) : memory_(memory), c_stack_(c_stack) {}

    /// Fills `frames` from the innermost, and stops at one more than a sample keeps. Returns false
    /// if the chain was broken or, `strictly`, if it did not end where a whole stack does.
    bool copy_stack(const PyThreadState* state, std::vector<RawFrame>& frames, bool strictly) {
        frames.clear();
        std::atomic_thread_fence(std::memory_order_acquire);
        chunk_ = chunk_at(field(&state->datastack_chunk));
        older_ = chunk_at(chunk_.previous);
        const Frame* next = nullptr;
        if (!find_innermost(state, next)) {
            return false;
        }
        const void* outermost = nullptr;
        Frame frame{};
        bool may_be_in_c = true;
        for (std::size_t steps = 0; next != nullptr; next = frame.previous) {
            if (++steps > most_steps || !copy_frame(frame, next) || frame.previous == next) {
                return false;
            }
            if (!is_shim(frame)) {
                frames.push_back({code_of(frame), pc_of(frame), next, may_be_in_c});
                outermost = next;
                if (frames.size() > StackSnapshot::depth_limit) {
                    return true;
                }
            }
#if PY_MINOR_VERSION >= 12
            may_be_in_c = is_shim(frame);
#else
            may_be_in_c = frame.is_entry;
#endif
        }
        // A whole stack almost always ends at the start of the first chunk.
        constexpr std::size_t first_frame = offsetof(_PyStackChunk, data) + sizeof(void*);
        return !strictly || outermost == nullptr ||
               (chunk_.previous == nullptr && word(outermost) == chunk_.range.begin + first_frame);
    }

private:
    /// Each frame may have a shim under it. A walk that takes more steps is going round in a
    /// circle.
    static constexpr std::size_t most_steps = 2 * (StackSnapshot::depth_limit + 1);

    /// A chunk of the frame stack.
    struct Chunk {
        AddressRange range;
        const _PyStackChunk* previous = nullptr;
    };

    /// A word of the thread's state or of a chunk's header, which stay mapped; 0 if it is not
    /// there.
    template <class Word>
    Word field(const Word* address) const {
        Word value{};
        return memory_.copy_words(&value, address, sizeof(std::uintptr_t)) ? value : Word{};
    }

    Chunk chunk_at(const _PyStackChunk* chunk) const {
        return chunk ? Chunk{{word(chunk), field(&chunk->size)}, field(&chunk->previous)} : Chunk{};
    }

    bool find_innermost(const PyThreadState* state, const Frame*& frame) {
#if PY_MINOR_VERSION >= 13
        return memory_.copy_words(&frame, &state->current_frame, sizeof(void*));
#else
        const _PyCFrame* loop = field(&state->cframe);
        return loop == &state->root_cframe ||
               (loop != nullptr && copy<sizeof(void*)>(&frame, &loop->current_frame));
#endif
    }

    bool is_mapped(const void* address, std::size_t size) {
        if (chunk_.range.holds(address, size)) {
            return true;
        }
        if (older_.range.holds(address, size)) {
            chunk_ = std::exchange(older_, chunk_at(older_.previous));
            return true;
        }
        return c_stack_.holds(address, size);
    }

    template <std::size_t Size>
    bool copy(void* to, const void* from) {
        return word(from) % alignof(void*) == 0 &&
               (is_mapped(from, Size) ? memory_.copy_words(to, from, Size)
                                      : memory_.copy(to, from, Size));
    }

    // A generator that has just yielded has no caller. Giving up on it would understate generators,
    // and a busy one is soon resumed.
    bool copy_frame(Frame& to, const Frame* from) {
        constexpr int patience = 32;
        for (int i = 0; i < patience; ++i) {
            if (!copy<offsetof(Frame, localsplus)>(&to, from)) {
                return false;
            }
            if (to.owner != FRAME_OWNED_BY_GENERATOR || to.previous != nullptr) {
                break;
            }
        }
        return true;
    }

    const Memory& memory_;
    AddressRange c_stack_;
    Chunk chunk_; ///< The one that the walk has come to.
    Chunk older_;
};

} // namespace opscope::python
