#include "runcore/dispatch/stubs.hpp"

#include <stdexcept>

#if defined(__x86_64__)

#include "runcore/dispatch/cursor.hpp"

#include <cpuid.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

namespace opscope {
namespace {

using Xbyak::Label;
using Xbyak::Reg64;

constexpr std::size_t most_bytes_per_opcode = 384;
constexpr int word_size = 8;

/// Whether `code` has the old encoding of a scalar operation: F2, perhaps a REX prefix, and `opcode`.
bool has_sse_instruction(std::string_view code, std::string_view opcode) {
    for (auto at = code.find(opcode, 2); at != std::string_view::npos; at = code.find(opcode, at + 1)) {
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

/// What both kinds of stub need.
class Assembler : public Xbyak::CodeGenerator {
public:
    explicit Assembler(const DispatchTable& table)
        : CodeGenerator(size_for(table), map_near(table, size_for(table))),
          only_sse_(uses_only_sse(table)) {}

    Address here() const { return getCurr<Address>(); }

    /// The memory stops being writable as it becomes executable.
    void finish() {
        if (mprotect(top_, maxSize_, PROT_READ | PROT_EXEC) != 0) {
            throw std::runtime_error("the system forbids making code at run time");
        }
    }

protected:
    void jump_to(Address target) {
        const auto distance = static_cast<std::int64_t>(target - here());
        if (std::abs(distance) < (std::int64_t{1} << 30)) {
            jmp(reinterpret_cast<const void*>(target), T_NEAR); // NOLINT(performance-no-int-to-ptr)
        } else {
            jmp(ptr[rip]);
            dq(target);
        }
    }

    /// Calls a C function with the stack aligned, and keeps the vector registers. It changes `rbp`,
    /// and the integer registers that any callee may.
    void call_keeping_vectors(Address function) {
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

private:
    static constexpr std::uint32_t sse_avx_and_avx512 = 0b1110'0110;

    static std::size_t size_for(const DispatchTable& table) {
        constexpr std::size_t unit = 1 << 16;
        return (table.labels().size() * most_bytes_per_opcode / unit + 1) * unit;
    }

    static std::uint32_t xsave_size() {
        std::array<unsigned, 4> answer{};
        if (__get_cpuid(1, answer.data(), &answer[1], &answer[2], &answer[3]) == 0 ||
            (answer[2] & bit_OSXSAVE) == 0) {
            throw std::runtime_error("the processor cannot save its vector registers");
        }
        __get_cpuid_count(0xd, 0, answer.data(), &answer[1], &answer[2], &answer[3]);
        return answer[1];
    }

    // Xbyak lacks these two instructions.
    void save_extended_state() {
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

    void restore_extended_state() {
        mov(eax, sse_avx_and_avx512);
        xor_(edx, edx);
        dd(0x242cae0f); // xrstor [rsp]
    }

    bool only_sse_;
};

class WatchingStubs : public Assembler {
public:
    WatchingStubs(const DispatchTable& table, Watcher watcher) : Assembler(table) {
        // Above the registers lie the return address and the opcode.
        constexpr int registers = register_places;
        for (int i = registers - 1; i >= 0; --i) {
            push(Reg64(i));
        }
        mov(rdi, rsp);
        lea(rsi, ptr[rsp + (registers + 2) * word_size]);
        mov(edx, dword[rsp + (registers + 1) * word_size]);
        call_keeping_vectors(reinterpret_cast<Address>(watcher));
        for (int i = 0; i < registers; ++i) {
            pop(i == rsp.getIdx() ? rbp : Reg64(i)); // The next word is the real `rbp`.
        }
        ret(word_size);
    }

    Address add(unsigned opcode, Address label) {
        const Address start = here();
        push(opcode);
        call(getCode());
        jump_to(label);
        return start;
    }
};

/// A stub works in `rax`, `rcx` and `rdx`, which it keeps on the stack.
class CountingStubs : public Assembler {
public:
    CountingStubs(const DispatchTable& table, const Places& places, bool times_ops)
        : Assembler(table), places_(places), times_ops_(times_ops) {}

    Address add(unsigned opcode, Address label, const Treatment& treatment) {
        const void* routine = call_out_routine(treatment.call_out);
        Label again;
        Label other_step;
        Label call_out;
        Label done;
        align(64);
        const Address start = here();
        push(rax);
        push(rcx);
        push(rdx);
        if (!treatment.always_calls_out) {
            const LabelType forward = times_ops_ ? T_NEAR : T_SHORT;
            check_cursor(call_out, forward);
            L(again);
            compare(qword[rax + offsetof(Step, key)], places_.pc);
            jne(other_step, forward);
            if (treatment.has_forms) {
                cmp(dword[rax + offsetof(Step, opcode)], opcode);
                jne(other_step, forward);
            }
            take_step();
            leave_for(label);

            L(other_step);
            mov(rax, ptr[rax + Step::distance_to_details + offsetof(Step::Details, other)]);
            test(rax, rax);
            jnz(again);
        }
        L(call_out);
        if (treatment.filter) {
            jump_unless_in(*treatment.filter, done);
        }
        if (treatment.quick) {
            try_quickly(treatment.quick, opcode, label);
        }
        mov(eax, opcode);
        call(routine);
        L(done);
        leave_for(label);
        return start;
    }

private:
    static constexpr int scratch_registers = 3; ///< They are the first three.

    /// `pushed` is how many words lie on the stack above the scratch registers.
    void load(const Reg64& to, Place place, int pushed = 0) {
        const int index = static_cast<int>(place);
        if (index >= scratch_registers && place < register_places) {
            mov(to, Reg64(index));
            return;
        }
        const int slot = place < register_places
                             ? scratch_registers - 1 - index
                             : scratch_registers + index - static_cast<int>(register_places);
        mov(to, ptr[rsp + (pushed + slot) * word_size]);
    }

    /// All of a call-out's but the opcode.
    void load_arguments(int pushed) {
        load(rcx, places_.state, pushed);
        load(rdx, places_.frame, pushed);
        load(rdi, places_.pc, pushed);
        mov(rsi, rdx);
    }

    void push_all(std::span<const Reg64> registers) {
        std::ranges::for_each(registers, [this](const Reg64& each) { push(each); });
    }

    void pop_all(std::span<const Reg64> registers) {
        std::for_each(registers.rbegin(), registers.rend(), [this](const Reg64& each) { pop(each); });
    }

    void compare(const Xbyak::Address& known, Place place) {
        if (place >= scratch_registers && place < register_places) {
            cmp(known, Reg64(static_cast<int>(place)));
        } else {
            load(rdx, place);
            cmp(known, rdx);
        }
    }

    /// Leaves the cursor in `rcx`, and the first step of its junction in `rax`.
    void check_cursor(const Label& call_out, LabelType reach) {
        const std::ptrdiff_t distance = reinterpret_cast<char*>(&thread_cursor) -
                                        static_cast<char*>(__builtin_thread_pointer());
        putSeg(fs);
        mov(rcx, ptr[Xbyak::RegExp(distance)]);
        compare(qword[rcx + offsetof(Cursor, frame)], places_.frame);
        jne(call_out, reach);
        mov(rax, ptr[rcx + offsetof(Cursor, at)]);
    }

    /// What `Tracker::step` does.
    void take_step() {
        if (times_ops_) {
            time_last_op();
        }
        mov(rdx, ptr[rax + offsetof(Step, to)]);
        mov(ptr[rcx + offsetof(Cursor, at)], rdx);
        mov(rdx, ptr[rax + offsetof(Step, count)]);
        inc(qword[rdx]);
        mov(eax, dword[rax + offsetof(Step, ops)]);
        mov(rcx, ptr[rcx + offsetof(Cursor, node)]);
        CodeGenerator::add(ptr[rcx + offsetof(totals::Cost, ops)], rax);
    }

    /// What `ThreadClock::lap` and `Totals::charge` do.
    void time_last_op() {
        Label done;
        push(rax);
        push(rsi);
        rdtsc();
        shl(rdx, 32);
        or_(rax, rdx);
        mul(qword[rcx + offsetof(Cursor, clock_scale)]);
        mov(rax, ptr[rcx + offsetof(Cursor, last_lap)]);
        mov(rsi, ptr[rax]);
        mov(ptr[rax], rdx);
        sub(rdx, rsi);
        js(done);
        mov(rax, ptr[rcx + offsetof(Cursor, at)]);
        mov(rax, ptr[rax + Step::distance_to_details + offsetof(Step::Details, site)]);
        mov(rax, ptr[rax + offsetof(Site, prepared)]);
        CodeGenerator::add(ptr[rax + offsetof(totals::Cost, ns)], rdx);
        mov(rax, ptr[rcx + offsetof(Cursor, node)]);
        CodeGenerator::add(ptr[rax + offsetof(totals::Cost, ns)], rdx);
        L(done);
        pop(rsi);
        pop(rax);
    }

    void try_quickly(QuickCallOut function, unsigned opcode, Address label) {
        Label failed;
        const std::array kept{rsi, rdi, r8, r9, r10, r11};
        push_all(kept);
        load_arguments(kept.size());
        mov(edx, opcode);
        mov(rax, reinterpret_cast<Address>(function));
        call(rax);
        pop_all(kept);
        test(al, al);
        jz(failed);
        leave_for(label);
        L(failed);
    }

    void leave_for(Address label) {
        pop(rdx);
        pop(rcx);
        pop(rax);
        jump_to(label);
    }

    void jump_unless_in(const InstanceFilter& filter, const Label& target) {
        load(rdx, places_.state);
        imul(edx, dword[rdx + filter.offset()], InstanceFilter::multiplier);
        shr(edx, InstanceFilter::shift);
        mov(rcx, reinterpret_cast<Address>(filter.counts()));
        cmp(CodeGenerator::word[rcx + rdx * 2], 0);
        je(target, T_NEAR);
    }

    /// The code that calls `function`, given the opcode in `eax`. All stubs share it.
    const void* call_out_routine(CallOut function) {
        const void*& routine = routines_[function];
        if (routine) {
            return routine;
        }
        align(64);
        routine = getCurr();
        const std::array kept{rbp, rsi, rdi, r8, r9, r10, r11};
        push_all(kept);
        load_arguments(kept.size() + 1);
        mov(edx, eax);
        call_keeping_vectors(reinterpret_cast<Address>(function));
        pop_all(kept);
        ret();
        return routine;
    }

    Places places_;
    bool times_ops_;
    std::map<CallOut, const void*> routines_;
};

} // namespace

std::vector<Address> make_watching_stubs(const DispatchTable& table, Watcher watcher) {
    WatchingStubs stubs(table, watcher);
    std::vector<Address> targets;
    for (unsigned opcode = 0; opcode < table.labels().size(); ++opcode) {
        targets.push_back(stubs.add(opcode, table.labels()[opcode]));
    }
    stubs.finish();
    return targets;
}

std::vector<Address> make_counting_stubs(const DispatchTable& table, const Places& places,
                                         std::span<const Treatment> treatments, bool times_ops) {
    CountingStubs stubs(table, places, times_ops);
    std::vector<Address> targets(table.labels().begin(), table.labels().end());
    for (unsigned opcode = 0; opcode < targets.size(); ++opcode) {
        if (treatments[opcode].call_out) {
            targets[opcode] = stubs.add(opcode, targets[opcode], treatments[opcode]);
        }
    }
    stubs.finish();
    return targets;
}

} // namespace opscope

#else

namespace opscope {

constexpr const char* other_processor = "the processor is not x86-64";

std::vector<Address> make_watching_stubs(const DispatchTable& /*table*/, Watcher /*watcher*/) {
    throw std::runtime_error(other_processor);
}

std::vector<Address> make_counting_stubs(const DispatchTable& /*table*/, const Places& /*places*/,
                                         std::span<const Treatment> /*treatments*/,
                                         bool /*times_ops*/) {
    throw std::runtime_error(other_processor);
}

} // namespace opscope

#endif
