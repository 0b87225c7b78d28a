#include "hosts/python/stack_reader.hpp"

#include "hosts/python/instrumentation.hpp"

#include <atomic>
#include <cstring>

namespace opscope::python {
namespace {

constexpr int attempts = 8;
/// Each frame may have a shim under it. A walk that takes more steps is going round in a circle.
constexpr std::size_t most_steps = 2 * (StackSnapshot::depth_limit + 1);
constexpr std::size_t frame_header = offsetof(Frame, localsplus);

/// A dead C frame may be poisoned by a sanitizer, so this is neither checked nor a `memcpy`.
[[gnu::no_sanitize_address]] void copy_words(void* to, const void* from, std::size_t size) {
    const auto* source = static_cast<const volatile std::uintptr_t*>(from);
    for (std::size_t i = 0; i < size / sizeof(std::uintptr_t); ++i) {
        const std::uintptr_t value = source[i];
        std::memcpy(static_cast<char*>(to) + i * sizeof value, &value, sizeof value);
    }
}

bool holds(const PyCodeObject* code, std::size_t units, const Unit* pc) {
    const std::uintptr_t before_first = word(code) + offsetof(PyCodeObject, co_code_adaptive) - 2;
    return word(pc) % sizeof(Unit) == 0 && word(pc) - before_first <= units * sizeof(Unit);
}

/// A freed object's count is zero, or has become a pointer of the allocator's.
bool is_live_code(const PyCodeObject* code, const Unit* pc) {
    PyVarObject header{};
    if (!copy_through_kernel(&header, code, sizeof header) ||
        header.ob_base.ob_type != &PyCode_Type) {
        return false;
    }
    const auto count = static_cast<std::uint64_t>(header.ob_base.ob_refcnt);
    std::uint64_t first_word = 0;
    std::memcpy(&first_word, &header, sizeof first_word);
    constexpr std::uint64_t high_bits_of_address = 0xffff'0000'0000;
    return count > 0 && (first_word & high_bits_of_address) == 0 &&
           holds(code, static_cast<std::size_t>(header.ob_size), pc);
}

} // namespace

bool StackReader::is_possible() {
    const int original = 1;
    int copied = 0;
    return copy_through_kernel(&copied, &original, sizeof copied);
}

StackReader::StackReader(const PyThreadState* state, pthread_t thread, CodeTable& codes)
    : state_(state), codes_(codes) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(thread, &attributes) == 0) {
        void* lowest = nullptr;
        std::size_t size = 0;
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        // The main thread's stack grows on demand, so its low end may be unmapped. Read only the
        // top megabyte directly.
        c_stack_.size = std::min<std::size_t>(size / 2, 1 << 20);
        c_stack_.begin = word(lowest) + size - c_stack_.size;
    }
}

bool StackReader::is_mapped(const void* address, std::size_t size) {
    const auto within = [&](Range range) {
        return word(address) >= range.begin && word(address) - range.begin < range.size &&
               word(address) - range.begin + size <= range.size;
    };
    if (chunk_ != nullptr && within({word(chunk_), chunk_->size})) {
        return true;
    }
    if (const _PyStackChunk* older = chunk_ ? chunk_->previous : nullptr;
        older != nullptr && within({word(older), older->size})) {
        chunk_ = older;
        return true;
    }
    return within(c_stack_);
}

bool StackReader::copy(void* to, const void* from, std::size_t size) {
    if (word(from) % alignof(void*) != 0) {
        return false;
    }
    if (!is_mapped(from, size)) {
        return copy_through_kernel(to, from, size);
    }
    copy_words(to, from, size);
    return true;
}

// A generator that has just yielded has no caller. Giving up on it would understate generators,
// and a busy one is soon resumed.
bool StackReader::copy_frame(Frame& to, const Frame* from) {
    constexpr int patience = 32;
    for (int i = 0; i < patience; ++i) {
        if (!copy(&to, from, frame_header)) {
            return false;
        }
        if (to.owner != FRAME_OWNED_BY_GENERATOR || to.previous != nullptr) {
            break;
        }
    }
    return true;
}

// The thread runs on meanwhile, so this only copies. `identify` checks the copies afterwards.
bool StackReader::walk(bool strictly) {
    frames_.clear();
    std::atomic_thread_fence(std::memory_order_acquire);
    chunk_ = state_->datastack_chunk;
#if PY_MINOR_VERSION >= 13
    const Frame* next = state_->current_frame;
#else
    const Frame* next = nullptr;
    const _PyCFrame* loop = state_->cframe;
    if (loop != &state_->root_cframe && !copy(&next, &loop->current_frame, sizeof(void*))) {
        return false;
    }
#endif
    const void* outermost = nullptr;
    Frame frame{};
    for (std::size_t steps = 0; next != nullptr && !is_truncated(); next = frame.previous) {
        if (++steps > most_steps || !copy_frame(frame, next) || frame.previous == next) {
            return false;
        }
        if (!is_shim(frame)) {
            frames_.push_back({code_of(frame), pc_of(frame)});
            outermost = next;
        }
    }
    // A whole stack almost always ends at the start of the first chunk.
    return !strictly || outermost == nullptr || is_truncated() ||
           (chunk_ != nullptr && chunk_->previous == nullptr &&
            word(outermost) == word(chunk_->data) + sizeof(void*));
}

bool StackReader::identify() {
    places_.clear();
    for (const auto& [object, pc] : frames_) {
        const Code* code = codes_.find(object);
        if (code ? !holds(object, units_in(object), pc) : !is_live_code(object, pc)) {
            return false;
        }
        // The frame that checks what `__init__` returned never starts.
        if (static_cast<std::size_t>(object->_co_firsttraceable) < units_in(object)) {
            if (code == nullptr) {
                const auto units = original_bytecode(object);
                if (!units) {
                    return false;
                }
                code = &codes_.add(object, units->data());
            }
            places_.push_back({code, code->op_around(pc)});
        }
    }
    return true;
}

bool StackReader::read() {
    for (int attempt = 1; attempt <= attempts; ++attempt) {
        if (walk(attempt < attempts) && identify()) {
            return true;
        }
    }
    return false;
}

} // namespace opscope::python
