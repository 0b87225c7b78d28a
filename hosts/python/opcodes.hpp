// What each opcode is. write_opcodes.py asks the interpreter as the module is built, since
// importing `opcode` later would change what the profiled program has to import.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace opscope::python {

/// Where control may go after an op. A jump may also fall through.
enum class Flow : std::uint8_t { next, jump, jump_back, exit };

/// A specialised or instrumented opcode has the entry of its plain form.
struct Opcode {
    std::string_view name;
    std::uint8_t number;
    std::uint8_t size; ///< In code units, with its inline caches.
    Flow flow;
    bool calls;
    bool looks_up_name;
    std::string_view form; ///< Its own name if it is a specialised op; otherwise empty.
    /// It only tells a tracer or monitoring tool of an op, and then dispatches that.
    bool announces;
};

extern const std::array<Opcode, 256> opcodes;

/// How many values an op adds to the stack. Its argument holds a count, or flags in its low bits.
struct StackEffect {
    std::array<std::int8_t, 16> by_low_bits;
    std::int8_t for_each_16;
    std::int8_t of_jump; ///< How many more if it jumps.
};

extern const std::array<StackEffect, 256> stack_effects;

} // namespace opscope::python
