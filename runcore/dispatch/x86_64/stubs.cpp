#include "runcore/dispatch/stubs.hpp"

#include "runcore/dispatch/cursor.hpp"
#include "runcore/dispatch/x86_64/assembler.hpp"

#include <algorithm>
#include <map>

namespace opscope {
namespace {

using Xbyak::Label;
using Xbyak::Reg64;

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
        if (times_ops_ && treatment.quick) {
            check_cursor(call_out, T_NEAR);
            time_last_op();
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

    /// Loads a call-out's arguments, except for the opcode.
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
        std::for_each(registers.rbegin(), registers.rend(),
                      [this](const Reg64& each) { pop(each); });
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
        movzx(eax, CodeGenerator::word[rax + offsetof(Step, ops)]);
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
        mov(rsi, ptr[rax + offsetof(Site, traits)]);
        mov(rax, ptr[rax + offsetof(Site, prepared)]);
        CodeGenerator::add(ptr[rax + offsetof(totals::Cost, ns)], rdx);
        mov(rax, ptr[rcx + offsetof(Cursor, node)]);
        CodeGenerator::add(ptr[rax + offsetof(totals::Cost, ns)], rdx);
        cmp(dword[rsi + offsetof(Traits, prepared_native)], 0);
        je(done);
        mov(rax, ptr[rcx + offsetof(Cursor, native)]);
        CodeGenerator::add(ptr[rax + offsetof(totals::NativeRecord, ns)], rdx);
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
