#include "runcore/dispatch/x86_64/assembler.hpp"

#include <cpuid.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace opscope {
namespace {

constexpr std::size_t most_bytes_per_opcode = 384;
constexpr std::uint32_t sse_avx_and_avx512 = 0b1110'0110;

/// Whether `code` has the old encoding of a scalar operation: F2, perhaps a REX prefix, and
/// `opcode`.
bool has_sse_instruction(std::string_view code, std::string_view opcode) {
    for (auto at = code.find(opcode, 2); at != std::string_view::npos;
         at = code.find(opcode, at + 1)) {
        const bool has_rex = (code[at - 1] & 0xf0) == 0x40;
        if (code[at - (has_rex ? 2 : 1)] == '\xf2') {
            return true;
        }
    }
    return false;
}

/// Whether the interpreter was compiled without AVX, and so keeps nothing in a vector register but
/// the low halves of the first sixteen. With AVX, a compiler never uses the old encodings of
/// `addsd` and `mulsd`, which some op needs. We look only close behind each label, since other code
/// may lie between them.
bool uses_only_sse(const DispatchTable& table) {
    std::vector<Address> labels(table.labels().begin(), table.labels().end());
    std::ranges::sort(labels);
    const auto has = [&](std::string_view opcode) {
        const auto is_between = [&](Address label, Address next) {
            constexpr Address reach = 1024;
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            const std::string_view code(reinterpret_cast<const char*>(label),
                                        std::min(reach, next - label));
            return has_sse_instruction(code, opcode);
        };
        return std::ranges::adjacent_find(labels, is_between) != labels.end();
    };
    return has("\x0f\x58") && has("\x0f\x59");
}

/// Writable memory, if possible just under the interpreter: there a short jump reaches it, and it
/// is not in the way of the heap.
void* map_near(const DispatchTable& table, std::size_t size) {
    static Address taken = 0;
    taken += size;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* wanted = reinterpret_cast<void*>(table.object_start() - taken);
    void* memory = mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return memory;
}

std::size_t size_for(const DispatchTable& table) {
    constexpr std::size_t unit = 1 << 16;
    return (table.labels().size() * most_bytes_per_opcode / unit + 1) * unit;
}

std::uint32_t xsave_size() {
    std::array<unsigned, 4> answer{};
    if (__get_cpuid(1, answer.data(), &answer[1], &answer[2], &answer[3]) == 0 ||
        (answer[2] & bit_OSXSAVE) == 0) {
        throw std::runtime_error("the processor cannot save its vector registers");
    }
    __get_cpuid_count(0xd, 0, answer.data(), &answer[1], &answer[2], &answer[3]);
    return answer[1];
}

} // namespace

Assembler::Assembler(const DispatchTable& table)
    : CodeGenerator(size_for(table), map_near(table, size_for(table))),
      only_sse_(uses_only_sse(table)) {}

void Assembler::finish() {
    if (mprotect(top_, maxSize_, PROT_READ | PROT_EXEC) != 0) {
        throw std::runtime_error("the system forbids making code at run time");
    }
}

void Assembler::jump_to(Address target) {
    const auto distance = static_cast<std::int64_t>(target - here());
    if (std::abs(distance) < (std::int64_t{1} << 30)) {
        jmp(reinterpret_cast<const void*>(target), T_NEAR); // NOLINT(performance-no-int-to-ptr)
    } else {
        jmp(ptr[rip]);
        dq(target);
    }
}

void Assembler::call_keeping_vectors(Address function) {
    constexpr int vector_size = 16;
    constexpr int vectors = 16;
    mov(rbp, rsp);
    sub(rsp, only_sse_ ? vectors * vector_size : xsave_size());
    and_(rsp, -64);
    if (only_sse_) {
        for (int i = 0; i < vectors; ++i) {
            movaps(ptr[rsp + i * vector_size], Xbyak::Xmm(i));
        }
    } else {
        save_extended_state();
    }
    mov(rax, function);
    call(rax);
    if (only_sse_) {
        for (int i = 0; i < vectors; ++i) {
            movaps(Xbyak::Xmm(i), ptr[rsp + i * vector_size]);
        }
    } else {
        restore_extended_state();
    }
    mov(rsp, rbp);
}

// Xbyak lacks these two instructions.
void Assembler::save_extended_state() {
    constexpr int header = 512; // It must be zeros.
    for (int offset = header; offset < header + 64; offset += word_size) {
        mov(qword[rsp + offset], 0);
    }
    mov(r11, rdx);
    mov(eax, sse_avx_and_avx512);
    xor_(edx, edx);
    dd(0x2424ae0f); // xsave [rsp]
    mov(rdx, r11);
}

void Assembler::restore_extended_state() {
    mov(eax, sse_avx_and_avx512);
    xor_(edx, edx);
    dd(0x242cae0f); // xrstor [rsp]
}

} // namespace opscope
