#include "runcore/sample/snapshot.hpp"

#include "tests/runcore/scripted_vm.hpp"

#include <doctest/doctest.h>

using namespace opscope;

namespace {

using Frame = StackSnapshot::Frame;
using Depths = std::vector<std::size_t>;
constexpr std::size_t limit = StackSnapshot::depth_limit;

struct Fixture {
    Fixture() { vm.begin(0); }

    Frame frame(FrameKey key, const std::string& name, std::size_t line = 0) {
        return {.key = key,
                .function = &vm.function(name),
                .pc = line == 0 ? nullptr : &vm.code.at(line)};
    }

    /// Adds `frames`, the outermost first, and matches. Returns the depths that were pushed.
    Depths match(std::initializer_list<Frame> frames = {}) {
        for (const Frame& each : frames) {
            snapshot.add_callee(each);
        }
        Depths pushed;
        match_stack(vm.recorder, snapshot, [&](const Frame& each) {
            pushed.push_back(vm.recorder.depth());
            CHECK(&each == &snapshot.at(pushed.back()));
        });
        CHECK(vm.recorder.depth() == snapshot.depth());
        return pushed;
    }

    Depths match_whole(std::initializer_list<Frame> frames) {
        snapshot.start_above(0);
        return match(frames);
    }

    Depths match_sample(std::initializer_list<Frame> frames) {
        snapshot.start_sample();
        return match(frames);
    }

    /// Adds frames whose keys are their depths in the VM.
    void add_deep_stack(std::size_t depth, bool innermost_first) {
        Frame each = frame(0, "down");
        for (std::size_t i = 0; i < depth; ++i) {
            each.key = innermost_first ? depth - i : i + 1;
            if (innermost_first) {
                snapshot.add_caller(each);
            } else {
                snapshot.add_callee(each);
            }
        }
    }

    std::string names() const {
        std::string all;
        for (std::size_t i = 0; i < vm.recorder.depth(); ++i) {
            all += std::string(i == 0 ? "" : " ") + std::string(vm.recorder.function_in(i).name);
        }
        return all;
    }

    /// Ends the profile, and returns the lines from which `callee` was called.
    std::vector<std::uint32_t> lines_that_call(const std::string& callee) {
        const profile::Profile profile = vm.finish();
        std::vector<std::uint32_t> lines;
        for (const auto& call : profile.calls) {
            if (profile.functions[call.callee].name == callee) {
                lines.push_back(call.line);
            }
        }
        std::ranges::sort(lines);
        return lines;
    }

    ScriptedVm vm{"format=totals,mode=count"};
    StackSnapshot snapshot;
};

} // namespace

TEST_CASE_FIXTURE(Fixture, "a snapshot keeps the frames that agree with it in key and function") {
    CHECK(match_whole({frame(1, "a"), frame(2, "b"), frame(3, "c")}) == Depths{1, 2, 3});
    CHECK(match_whole({frame(1, "a"), frame(2, "b"), frame(3, "c")}).empty());
    CHECK(match_whole({frame(1, "a"), frame(9, "b"), frame(3, "c")}) == Depths{2, 3});
    CHECK(match_whole({frame(1, "a"), frame(9, "b"), frame(3, "d")}) == Depths{3});
    CHECK(names() == "a b d");
    CHECK(match_whole({frame(1, "a")}).empty());
    CHECK(names() == "a");
    CHECK(match_whole({}).empty());
    CHECK(names().empty());
}

TEST_CASE_FIXTURE(Fixture, "a snapshot can be filled from the innermost frame outwards") {
    snapshot.start_sample();
    CHECK(snapshot.add_caller(frame(2, "inner")));
    CHECK(snapshot.add_caller(frame(1, "outer")));
    CHECK(snapshot.innermost().key == 2);
    match();
    CHECK(names() == "outer inner");
}

TEST_CASE_FIXTURE(Fixture, "a snapshot leaves alone the frames that it stands on") {
    match_whole({frame(1, "a"), frame(2, "b"), frame(3, "c")});
    snapshot.start_above(2);
    CHECK(match({frame(4, "d"), frame(5, "e")}) == Depths{3, 4});
    CHECK(names() == "a b d e");
}

TEST_CASE_FIXTURE(Fixture, "only a frame that starts is a call, even in the place of its like") {
    Frame starting = frame(2, "b");
    starting.entry = Entry::start;
    match_whole({frame(1, "a"), starting});
    CHECK(match_whole({frame(1, "a"), starting}) == Depths{2});
    const profile::Profile profile = vm.finish();
    CHECK(function_named(profile, "a").calls == 0);
    CHECK(function_named(profile, "b").calls == 2);
}

TEST_CASE_FIXTURE(Fixture, "a frame with no key is pushed again when its caller has moved") {
    match_sample({frame(0, "a", 5), frame(0, "b", 20)});
    CHECK(match_sample({frame(0, "a", 5), frame(0, "b", 21)}).empty());
    CHECK(vm.recorder.current_pc() == &vm.code[21]);
    CHECK(match_sample({frame(0, "a", 6), frame(0, "b", 21)}) == Depths{2});
    CHECK(lines_that_call("b") == std::vector<std::uint32_t>{5, 6});
}

TEST_CASE_FIXTURE(Fixture, "an inexact pc places a call only if the caller was not followed") {
    Frame caller = frame(1, "a", 5);
    caller.is_pc_inexact = true;
    match_whole({caller, frame(2, "b")});
    match_whole({frame(1, "a")});
    vm.op(7, 0);
    match_whole({caller, frame(2, "b")});
    CHECK(lines_that_call("b") == std::vector<std::uint32_t>{5, 7});
}

TEST_CASE_FIXTURE(Fixture, "a nested frame has a level of its own until it is popped") {
    Frame callback = frame(2, "callback");
    callback.is_nested = true;
    match_whole({frame(1, "a"), callback});
    CHECK(vm.recorder.levels() == 2);
    match_whole({frame(1, "a")});
    CHECK(vm.recorder.levels() == 1);
}

TEST_CASE_FIXTURE(Fixture, "a sample past the limit has its innermost frames over [truncated]") {
    for (const bool innermost_first : {true, false}) {
        CAPTURE(innermost_first);
        snapshot.start_sample();
        add_deep_stack(limit, innermost_first);
        match();
        CHECK(vm.recorder.depth() == limit);
        CHECK(vm.recorder.key_at(0) == 1);

        for (const std::size_t pushes : {limit, std::size_t{0}}) {
            snapshot.start_sample();
            add_deep_stack(limit + 3, innermost_first);
            CHECK(match().size() == pushes);
            CHECK(vm.recorder.function_in(0).name == truncated_name);
            CHECK(vm.recorder.key_at(1) == 4);
            CHECK(vm.recorder.key_at(limit) == limit + 3);
        }
    }
    match_sample({frame(0, "a")});
    CHECK(names() == "a");
}

TEST_CASE_FIXTURE(Fixture, "a host that follows every call has no depth limit") {
    for (const bool innermost_first : {true, false}) {
        snapshot.start_above(0);
        add_deep_stack(limit + 3, innermost_first);
        match();
        CHECK(vm.recorder.depth() == limit + 3);
        CHECK(vm.recorder.key_at(0) == 1);
    }
}
