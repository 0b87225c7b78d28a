// The least that a wrapper of CPython's or Lua's dispatch table must do: a stub that counts its
// opcode, and with FLOOR_CLOCK reads the clock. Load it with LD_PRELOAD.
#include "runcore/dispatch/x86_64/assembler.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace opscope {
namespace {

std::array<std::uint64_t, 256> counts;

class FloorStubs : public Assembler {
public:
    using Assembler::Assembler;

    Address add(std::uint64_t& count, Address label, bool reads_clock) {
        align(32);
        const Address start = here();
        push(rax);
        if (reads_clock) {
            push(rdx);
            rdtsc();
            pop(rdx);
        }
        mov(rax, reinterpret_cast<Address>(&count));
        inc(qword[rax]);
        pop(rax);
        jump_to(label);
        return start;
    }
};

/// These stubs suit any table of code, so there is no need to find out which is the true one.
void wrap_tables_near(const char* symbol, std::size_t size) {
    const void* inside = dlsym(RTLD_DEFAULT, symbol);
    if (inside == nullptr) {
        return;
    }
    const bool reads_clock = secure_getenv("FLOOR_CLOCK") != nullptr;
    bool is_wrapped = false;
    for (const DispatchTable& table : DispatchTable::candidates(inside, size)) {
        FloorStubs stubs(table);
        std::vector<Address> targets;
        for (const Address label : table.labels()) {
            targets.push_back(stubs.add(counts.at(targets.size()), label, reads_clock));
        }
        stubs.finish();
        is_wrapped |= table.redirect(targets);
    }
    if (!is_wrapped) {
        std::fputs("the floor found no dispatch table to wrap\n", stderr);
        std::_Exit(1);
    }
}

[[gnu::constructor]] void wrap() {
    wrap_tables_near("_PyEval_EvalFrameDefault", 256);
    wrap_tables_near("lua_callk", 83);
}

} // namespace
} // namespace opscope
