// Random programs run under the real wrapper, nest runloops and leave them by longjmp, while
// keeping books of their own.
#include "runcore/wrapper.hpp"
#include "tests/runcore/scripted_vm.hpp"

#include <doctest/doctest.h>

#include <csetjmp>
#include <random>

using namespace opscope;

namespace {

constexpr std::uint32_t functions = 5;
constexpr std::uint32_t lines_each = 8;

class RandomProgram {
public:
    static constexpr bool marks_watched_ops = false;

    RandomProgram(ScriptedVm& vm, unsigned seed) : vm_(vm), random_(seed) {}

    void run_outermost() {
        fuel_ = 400;
        run();
        vm_.recorder.unwind_to(0);
    }

    const char* dispatch(const char* op) {
        const auto line = static_cast<std::uint32_t>(op - vm_.code.data());
        ++lines[line].ops;
        spend(line);
        const std::uint32_t action = --fuel_ < 0 ? 0 : roll(12);
        if (action < 3) {
            stack_.pop_back();
            if (stack_.size() == loops_.back()->base) {
                return nullptr;
            }
        } else if (action < 6) {
            call();
        } else if (action == 6) { // A tail call.
            stack_.pop_back();
            call();
        } else if (action == 7) {
            for (std::uint32_t times = roll(3); times > 0; --times) {
                if (run()) {
                    spend(line);
                }
            }
        } else if (action == 8) {
            std::longjmp(loops_[roll(loops_.size())]->catcher, 1 + static_cast<int>(roll(2)));
        }
        return next_op();
    }

    template <opscope::Gear G>
    void sync() {
        std::size_t kept = std::min(stack_.size(), vm_.recorder.depth());
        while (kept > 0 && vm_.recorder.key_at(kept - 1) != stack_[kept - 1].key) {
            --kept;
        }
        vm_.recorder.unwind_to(kept);
        if (kept < stack_.size()) {
            vm_.recorder.push(stack_.back().key,
                              vm_.function(std::to_string(stack_.back().function)));
        }
    }

    template <opscope::Gear G>
    static Pc pc_of(const char* op) {
        return op;
    }

    std::array<profile::Cost, functions * lines_each> lines{};
    std::array<std::uint64_t, functions> calls{};
    std::array<Nanoseconds, functions> inclusive{};
    Nanoseconds elapsed = 0;

private:
    struct Frame {
        FrameKey key;
        std::uint32_t function;
    };

    struct Loop {
        std::jmp_buf catcher;
        std::size_t base;
        std::size_t outer_loops;
    };

    std::uint32_t roll(std::size_t sides) { return static_cast<std::uint32_t>(random_() % sides); }

    const char* next_op() {
        return &vm_.code[stack_.back().function * lines_each + roll(lines_each)];
    }

    void call() {
        stack_.push_back({++keys_, roll(functions)});
        ++calls[stack_.back().function];
    }

    void spend(std::uint32_t line) {
        const Nanoseconds time = roll(1000);
        ScriptedVm::now += time;
        elapsed += time;
        lines[line].ns += time;
        for (std::uint32_t function = 0; function < functions; ++function) {
            if (std::ranges::count(stack_, function, &Frame::function) > 0) {
                inclusive[function] += time;
            }
        }
    }

    [[gnu::noinline]] void runloop() {
        run_level(vm_.recorder, vm_.recorder.begin_level(__builtin_frame_address(0)), *this,
                  next_op());
    }

    /// Returns false if native code caught an exception. The recorder cannot know when that was,
    /// so the program takes no time until it does.
    bool run() {
        Loop loop{{}, stack_.size(), loops_.size()};
        loops_.push_back(&loop);
        call();
        bool in_good_order = true;
        switch (setjmp(loop.catcher)) {
        case 1: // Guest code catches it, and the runloop starts again.
            loops_.resize(loop.outer_loops + 1);
            stack_.resize(loop.base + 1);
            [[fallthrough]];
        case 0:
            runloop();
            break;
        default:
            stack_.resize(loop.base);
            in_good_order = false;
        }
        loops_.resize(loop.outer_loops);
        if (loops_.empty()) {
            vm_.recorder.end_level(1);
        }
        return in_good_order;
    }

    ScriptedVm& vm_;
    std::mt19937 random_;
    std::vector<Frame> stack_;
    std::vector<Loop*> loops_;
    FrameKey keys_ = 0;
    int fuel_ = 0;
};

} // namespace

TEST_CASE("over random nestings and unwinds, times sum exactly to the elapsed time") {
    for (unsigned seed = 1; seed <= 60; ++seed) {
        for (const std::string options : timed_formats) {
            CAPTURE(seed);
            CAPTURE(options);
            ScriptedVm vm(options);
            RandomProgram program(vm, seed);
            for (int run = 0; run < 20; ++run) {
                program.run_outermost();
                ScriptedVm::now += 12345; // Outside any runloop.
            }
            const profile::Profile profile = vm.finish();
            REQUIRE(profile.total.ns == program.elapsed);
            for (std::uint32_t line = 0; line < program.lines.size(); ++line) {
                REQUIRE(line_of(profile, line).self == program.lines[line]);
            }
            for (std::uint32_t index = 0; index < functions; ++index) {
                const auto& function = function_named(profile, std::to_string(index));
                REQUIRE(function.calls == program.calls[index]);
                REQUIRE(function.inclusive.ns == program.inclusive[index]);
            }
        }
    }
}
