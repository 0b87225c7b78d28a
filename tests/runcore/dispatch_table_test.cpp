// The self-check and the stubs on a tiny interpreter, which can do what no stock one does: fail the
// check, and keep a value in an AVX register from op to op.
#include "lineinfo/hash.hpp"
#include "runcore/dispatch/self_check.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#if defined(__x86_64__)

using namespace opscope;

extern "C" double opscope_test_interpret(const std::uint8_t* pc, int* rounds_left);

// It is in assembly so that under every compiler and sanitizer the pc is in rdi, the frame in rsi,
// and four numbers in ymm5. It returns the sum of the first and the third.
asm(R"(
    .pushsection .text
    .macro dispatch
    movzbl (%rdi), %eax
    jmp *(%rcx,%rax,8)
    .endm
    .macro next
    inc %rdi
    dispatch
    .endm
opscope_test_interpret:
    lea .Llabels(%rip), %rcx
    vbroadcastsd .Lone(%rip), %ymm4
    vmovapd %ymm4, %ymm5
    dispatch
.Ladd:
    vaddpd %ymm4, %ymm5, %ymm5
    next
.Ltwice:
    vaddpd %ymm5, %ymm5, %ymm5
    next
.Lagain:
    decl (%rsi)
    jz 1f
    sub $3, %rdi
1:  next
.Lhalt:
    vextractf128 $1, %ymm5, %xmm0
    vaddsd %xmm5, %xmm0, %xmm0
    vzeroupper
    ret
.Lone:
    .double 1
    .section .data.rel.ro
    .balign 8
    .quad 0
.Llabels:
    .quad .Ladd, .Ltwice, .Lagain, .Lhalt, 0
    .popsection
)");

namespace {

enum Opcode : std::uint8_t { add, twice, again, halt };

constexpr std::array<std::uint8_t, 4> code{add, twice, again, halt};
constexpr int rounds = 3;
constexpr double right_result = 2 * 22; // Each 1 becomes 4, 10 and 22.

struct Program final : KnownProgram {
    int rounds_left = 0;
    double result = 0;
    std::uint64_t claimed_additions = rounds;
    FrameKey error_in_frame = 0;

    const void* interpreter() const override {
        return reinterpret_cast<const void*>(opscope_test_interpret);
    }
    std::size_t table_size() const override { return code.size(); }

    std::vector<Count> run() override {
        rounds_left = rounds;
        result = opscope_test_interpret(code.data(), &rounds_left);
        return {{add, claimed_additions}, {halt, 1}};
    }

    std::optional<Truth> truth(unsigned /*opcode*/) const override {
        return Truth{word(&rounds_left) + error_in_frame};
    }
    bool is_pc(Address value, unsigned opcode) const override {
        return value == word(&code.at(opcode));
    }
};

std::vector<std::pair<Pc, unsigned>> call_outs;

void note_and_spoil_vectors(Pc pc, FrameKey /*frame*/, unsigned opcode, void* /*state*/) {
    call_outs.emplace_back(pc, opcode);
    asm volatile("vzeroall");
}

bool lacks_avx() {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx") == 0;
}

} // namespace

TEST_CASE("stubs get the pc, and keep an interpreter's AVX registers" *
          doctest::skip(lacks_avx())) {
    Program program;
    const auto [table, places] = self_check(program);
    CHECK(program.result == right_result);

    const std::vector<Treatment> treatments(code.size(), {note_and_spoil_vectors});
    REQUIRE(table.redirect(make_counting_stubs(table, places, treatments, false)));
    program.run();
    REQUIRE(table.restore());
    CHECK(program.result == right_result);
    REQUIRE(call_outs.size() == 3 * rounds + 1);
    CHECK(
        std::ranges::all_of(call_outs, [](auto each) { return each.first == &code[each.second]; }));

    program.run();
    CHECK(call_outs.size() == 3 * rounds + 1);
}

TEST_CASE("a wrong count or a frame that is nowhere fails the check" * doctest::skip(lacks_avx())) {
    Program program;
    SUBCASE("count") {
        ++program.claimed_additions;
    }
    SUBCASE("frame") {
        ++program.error_in_frame;
    }
    CHECK_THROWS_WITH(self_check(program), "the interpreter failed the wrapper's self-check");
    CHECK(program.result == right_result);
}

#endif
