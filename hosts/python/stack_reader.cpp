#include "hosts/python/stack_reader.hpp"

#include "hosts/python/original_bytecode.hpp"

#include <cstring>

namespace opscope::python {
namespace {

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

AddressRange mapped_c_stack(pthread_t thread) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(thread, &attributes) != 0) {
        return {};
    }
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    // The main thread's stack grows on demand, so its low end may be unmapped. Read only the top
    // megabyte directly.
    const std::size_t mapped = std::min<std::size_t>(size / 2, 1 << 20);
    return {word(lowest) + size - mapped, mapped};
}

// The thread ran on while its frames were copied, so the copies are checked here.
bool StackReader::identify() {
    places_.clear();
    for (const RawFrame& frame : frames_) {
        PyCodeObject* object = frame.code;
        const Unit* pc = frame.pc;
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

} // namespace opscope::python
