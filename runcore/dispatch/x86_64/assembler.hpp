// Memory for a table's stubs, and the sequences of instructions that every kind of stub needs.
#pragma once

#include "runcore/dispatch/table.hpp"

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

namespace opscope {

class Assembler : public Xbyak::CodeGenerator {
public:
    explicit Assembler(const DispatchTable& table);

    Address here() const { return getCurr<Address>(); }

    /// The memory stops being writable as it becomes executable.
    void finish();

protected:
    static constexpr int word_size = 8;

    void jump_to(Address target);

    /// Calls a C function with the stack aligned, and keeps the vector registers. It changes `rbp`,
    /// and the integer registers that any callee may.
    void call_keeping_vectors(Address function);

private:
    void save_extended_state();
    void restore_extended_state();

    bool only_sse_;
};

} // namespace opscope
