// Finds an interpreter's dispatch table and its variables, by watching it run a known program.
#pragma once

#include "runcore/dispatch/stubs.hpp"

#include <optional>

namespace opscope {

/// A host's program of many kinds of op, and what is true of it.
class KnownProgram {
public:
    struct Truth {
        FrameKey frame = 0;
        const void* state = nullptr; ///< Null if the host needs none.
    };

    /// How often the program dispatches an opcode.
    struct Count {
        unsigned opcode;
        std::uint64_t times;
    };

    KnownProgram() = default;
    KnownProgram(const KnownProgram&) = delete;
    KnownProgram& operator=(const KnownProgram&) = delete;
    virtual ~KnownProgram() = default;

    /// Any address in the code of the interpreter's program or library.
    virtual const void* interpreter() const = 0;
    virtual std::size_t table_size() const = 0;
    /// Whether the table lies among the variables, and not the constants.
    virtual bool is_table_writable() const { return false; }

    /// Runs it on the calling thread, perhaps not for the first time. It may throw as `self_check`
    /// does.
    virtual std::vector<Count> run() = 0;

    // These are called at each dispatch of `run`.

    /// Nothing for a dispatch that proves nothing, such as one in code that is not the program's.
    virtual std::optional<Truth> truth(unsigned opcode) const = 0;
    /// Whether `value`, which may be anything, is the pc of such an op in the running function.
    virtual bool is_pc(Address value, unsigned opcode) const = 0;
};

struct CheckedTable {
    DispatchTable table;
    Places places;
};

/// Throws `std::runtime_error`, with a phrase that says why no table can be trusted.
CheckedTable self_check(KnownProgram& program);

} // namespace opscope
