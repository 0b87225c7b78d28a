// Random programs run under the real wrapper, nest runloops and leave them by longjmp, while
// keeping books of their own.
#include "runcore/dispatch/wrapper.hpp"
#include "tests/runcore/scripted_vm.hpp"

#include <doctest/doctest.h>

#include <csetjmp>
#include <random>
#include <thread>

using namespace opscope;

namespace {

constexpr std::uint32_t functions = 5;
constexpr std::uint32_t lines_each = 8;

class RandomProgram {
public:
    static constexpr bool marks_ops_to_sync = false;

    RandomProgram(const std::string& options, unsigned seed) : vm_(options), random_(seed) {
        vm_.on_rebuild_frames = [this](Pc sampled) { rebuild_frames(sampled); };
    }

    profile::Profile record() {
        for (int times = 0; times < 20; ++times) {
            fuel_ = 400;
            run();
            vm_.recorder.unwind_to(0);
            ScriptedVm::now += 12345; // Outside any runloop.
        }
        return vm_.finish();
    }

    const char* dispatch(const char* op) {
        const std::uint32_t line = line_at(op);
        charge(line, Metric::ops, 1);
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
        } else if (line % 2 == 0 && takes_samples(vm_.session.settings().mode)) {
            wait_for_sample(line);
        }
        return next_op();
    }

    template <opscope::Plan P>
    void sync() {
        match_frames();
    }

    template <opscope::Plan P>
    static Pc pc_of(const char* op) {
        return op;
    }

    // The program's own books. Their samples are those that an op waited for.
    std::array<profile::Cost, functions * lines_each> lines{};
    std::array<std::uint64_t, functions> calls{};
    std::array<profile::Cost, functions> inclusive{};
    profile::Cost total{};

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

    std::uint32_t line_at(Pc op) const {
        return static_cast<std::uint32_t>(static_cast<const char*>(op) - vm_.code.data());
    }

    const char* next_op() {
        return &vm_.code[stack_.back().function * lines_each + roll(lines_each)];
    }

    void call() {
        stack_.push_back({++keys_, roll(functions)});
        ++calls[stack_.back().function];
    }

    void match_frames() {
        std::size_t kept = std::min(stack_.size(), vm_.recorder.depth());
        while (kept > 0 && vm_.recorder.key_at(kept - 1) != stack_[kept - 1].key) {
            --kept;
        }
        vm_.recorder.unwind_to(kept);
        for (; kept < stack_.size(); ++kept) {
            vm_.recorder.push(stack_[kept].key,
                              vm_.function(std::to_string(stack_[kept].function)));
        }
    }

    void rebuild_frames(Pc sampled) {
        match_frames();
        // An op that has called or returned is no longer the top frame's.
        const bool is_on_top =
            sampled && !stack_.empty() && line_at(sampled) / lines_each == stack_.back().function;
        vm_.recorder.locate(is_on_top ? sampled : nullptr);
    }

    void charge(std::uint32_t line, Metric metric, std::uint64_t amount) {
        total[metric] += amount;
        lines[line][metric] += amount;
        for (std::uint32_t function = 0; function < functions; ++function) {
            if (std::ranges::count(stack_, function, &Frame::function) > 0) {
                inclusive[function][metric] += amount;
            }
        }
    }

    void spend(std::uint32_t line) {
        const Nanoseconds time = roll(1000);
        ScriptedVm::now += time;
        charge(line, Metric::time, time);
    }

    /// The sampler runs on the real clock, so this op lasts until a sample is due.
    void wait_for_sample(std::uint32_t line) {
        while (!vm_.recorder.needs_poll()) {
            std::this_thread::yield();
        }
        charge(line, Metric::samples, 1);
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

    ScriptedVm vm_;
    std::mt19937 random_;
    std::vector<Frame> stack_;
    std::vector<Loop*> loops_;
    FrameKey keys_ = 0;
    int fuel_ = 0;
};

/// Records a random program for each seed, and lets `check` compare the profile with its books.
void for_random_programs(const std::string& options, unsigned seeds, auto check) {
    for (unsigned seed = 1; seed <= seeds; ++seed) {
        CAPTURE(options);
        CAPTURE(seed);
        RandomProgram program(options, seed);
        const profile::Profile profile = program.record();
        check(program, profile);
    }
}

void require_exact_calls(const RandomProgram& program, const profile::Profile& profile) {
    for (std::uint32_t index = 0; index < functions; ++index) {
        REQUIRE(function_named(profile, std::to_string(index)).calls == program.calls[index]);
    }
}

void require_exact_ops(const RandomProgram& program, const profile::Profile& profile) {
    REQUIRE(profile.total[Metric::ops] == program.total[Metric::ops]);
    for (std::uint32_t line = 0; line < program.lines.size(); ++line) {
        REQUIRE(line_of(profile, line).self[Metric::ops] == program.lines[line][Metric::ops]);
    }
}

void require_exact_function_times(const RandomProgram& program, const profile::Profile& profile) {
    REQUIRE(profile.total[Metric::time] == program.total[Metric::time]);
    for (std::uint32_t index = 0; index < functions; ++index) {
        Nanoseconds self = 0;
        for (std::uint32_t line = 0; line < lines_each; ++line) {
            self += program.lines[index * lines_each + line][Metric::time];
        }
        const auto& function = function_named(profile, std::to_string(index));
        REQUIRE(function.self[Metric::time] == self);
        REQUIRE(function.inclusive[Metric::time] == program.inclusive[index][Metric::time]);
    }
}

/// Samples also fall in ops that did not wait for one, so the books are only a floor. And a tick
/// that comes while the last one is being taken joins that one, so a rare wait gets none.
void require_awaited_samples(const RandomProgram& program, const profile::Profile& profile) {
    const auto floor = [](const profile::Cost& awaited) {
        return awaited[Metric::samples] * 9 / 10;
    };
    for (std::uint32_t line = 0; line < program.lines.size(); ++line) {
        REQUIRE(line_of(profile, line).self[Metric::samples] >= floor(program.lines[line]));
    }
    for (std::uint32_t index = 0; index < functions; ++index) {
        if (floor(program.inclusive[index]) > 0) {
            const auto& function = function_named(profile, std::to_string(index));
            REQUIRE(function.inclusive[Metric::samples] >= floor(program.inclusive[index]));
        }
    }
    REQUIRE(floor(program.total) > 0);
}

} // namespace

TEST_CASE("over random nestings and unwinds, mode timed has each op, call and nanosecond") {
    for (const std::string options : timed_formats) {
        for_random_programs(options, 60, [](const auto& program, const auto& profile) {
            require_exact_calls(program, profile);
            require_exact_function_times(program, profile);
            for (std::uint32_t line = 0; line < program.lines.size(); ++line) {
                REQUIRE(line_of(profile, line).self == program.lines[line]);
            }
        });
    }
}

TEST_CASE("over random nestings and unwinds, mode count has each op and call") {
    for_random_programs("mode=count", 60, [](const auto& program, const auto& profile) {
        require_exact_calls(program, profile);
        require_exact_ops(program, profile);
    });
}

TEST_CASE("over random nestings and unwinds, mode calls has each call and nanosecond") {
    for_random_programs("mode=calls", 60, [](const auto& program, const auto& profile) {
        require_exact_calls(program, profile);
        require_exact_function_times(program, profile);
    });
}

TEST_CASE("over random nestings and unwinds, mode mixed has each op and call, and places samples") {
    for_random_programs("mode=mixed,rate=20000", 20, [](const auto& program, const auto& profile) {
        require_exact_calls(program, profile);
        require_exact_ops(program, profile);
        require_awaited_samples(program, profile);
    });
}

TEST_CASE("over random nestings and unwinds, mode sample places samples") {
    for_random_programs("mode=sample,rate=20000", 20, require_awaited_samples);
}
