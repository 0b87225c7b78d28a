// The machine code that a wrapped table's entries lead to. Each stub does its work, leaves every
// register as it was, and jumps to the interpreter's own label. All that is particular to a
// processor is behind this header, in the folder x86_64.
#pragma once

#include "runcore/dispatch/instance_filter.hpp"
#include "runcore/dispatch/table.hpp"
#include "runcore/record/frame_stack.hpp"

namespace opscope {

/// Where an interpreter keeps a variable between ops: a register, or a word of its C frame.
using Place = std::size_t;
inline constexpr std::size_t register_places = 16;
inline constexpr std::size_t place_count = register_places + 96;

/// The interpreter's variables at a dispatch.
struct Places {
    Place pc = 0;
    Place frame = 0; ///< Its frame, which is another one in every callee.
    Place state = 0; ///< Anything else that the host needs.
};

/// The host's function that a stub calls when it cannot do the work itself. It must not throw.
using CallOut = void (*)(Pc pc, FrameKey frame, unsigned opcode, void* state);

/// A stub tries this before the `CallOut`. It returns whether it has done the work. See
/// quick_call_outs.hpp.
using QuickCallOut = bool (*)(Pc pc, FrameKey frame, unsigned opcode, void* state);

/// What the stub of one opcode does.
struct Treatment {
    CallOut call_out = nullptr;    ///< Null if the opcode gets no stub.
    bool always_calls_out = false; ///< Otherwise only if it cannot take a step: see `Cursor`.
    /// If there is one, only its instances call out. It must last for ever.
    const InstanceFilter* filter = nullptr;
    QuickCallOut quick = nullptr;
    bool has_forms = false; ///< The VM may put another opcode at a pc that had this one.
};

/// `registers` has one word for each register's place, and `stack` is the interpreter's C frame.
using Watcher = void (*)(const Address* registers, const Address* stack, unsigned opcode);

// These return one target for each of the table's entries. Stubs are never freed, since a thread
// may be inside one. They throw `std::runtime_error` with a phrase that says why there can be none.

/// Stubs that only call `watcher`.
std::vector<Address> make_watching_stubs(const DispatchTable& table, Watcher watcher);

std::vector<Address> make_counting_stubs(const DispatchTable& table, const Places& places,
                                         std::span<const Treatment> treatments, bool times_ops);

} // namespace opscope
