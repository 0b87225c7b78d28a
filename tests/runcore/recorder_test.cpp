#include "tests/runcore/scripted_vm.hpp"

#include <doctest/doctest.h>

using namespace opscope;

namespace {

/// Runs `script` inside `main`, in each format, and hands the profile to `check`.
template <class Script, class Check>
void in_each_format(Script script, Check check) {
    for (const std::string options : timed_formats) {
        CAPTURE(options);
        ScriptedVm vm(options);
        const std::size_t level = vm.begin(0);
        vm.enter("main");
        script(vm);
        vm.recorder.poll();
        vm.recorder.end_level(level);
        check(vm.finish());
    }
}

void callback(ScriptedVm& vm, Nanoseconds time) {
    const std::size_t level = vm.begin(vm.recorder.levels());
    vm.enter("callback");
    vm.op(2, time);
    vm.recorder.end_level(level);
}

} // namespace

TEST_CASE("an op keeps its time before, between and after its nested runloops, and not theirs") {
    in_each_format(
        [](ScriptedVm& vm) {
            vm.op(1, 10);
            callback(vm, 1000);
            ScriptedVm::now += 20;
            callback(vm, 2000);
            ScriptedVm::now += 30;
        },
        [](const profile::Profile& profile) {
            CHECK(line_of(profile, 1).self == profile::Cost{1, 60, 0});
            CHECK(function_named(profile, "callback").calls == 2);
            CHECK(function_named(profile, "callback").inclusive[Metric::time] == 3000);
            CHECK(function_named(profile, "main").inclusive[Metric::time] == 3060);
        });
}

TEST_CASE("ops that a longjmp left are recorded") {
    in_each_format(
        [](ScriptedVm& vm) {
            vm.op(1, 10);
            vm.begin(1);
            vm.enter("callback");
            vm.op(2, 200);
            CHECK(vm.begin(0) == 1); // The outermost runloop starts again, at the catch.
            vm.recorder.unwind_to(1);
            vm.op(3, 3000);
        },
        [](const profile::Profile& profile) {
            CHECK(line_of(profile, 1).self == profile::Cost{1, 10, 0});
            CHECK(line_of(profile, 2).self == profile::Cost{1, 200, 0});
            CHECK(function_named(profile, "main").self[Metric::time] == 3010);
            CHECK(function_named(profile, "main").calls == 1);
        });
}

TEST_CASE("on a hook host, time between callbacks stays with the calling op") {
    in_each_format(
        [](ScriptedVm& vm) {
            vm.op(50, 10);
            for (int i = 0; i < 2; ++i) {
                vm.recorder.push_nested(2, vm.function("callback"));
                vm.op(2, 1000);
                vm.recorder.unwind_to(1);
                ScriptedVm::now += 20;
            }
            vm.op(3, 1);
        },
        [](const profile::Profile& profile) {
            CHECK(line_of(profile, 50).self == profile::Cost{1, 50, 0});
            CHECK(line_of(profile, 2).self == profile::Cost{2, 2000, 0});
        });
}

TEST_CASE("a time past 32 bits is kept, and blocked time is not") {
    in_each_format(
        [](ScriptedVm& vm) {
            vm.op(1, 5'000'000'000);
            vm.recorder.block();
            ScriptedVm::now += 777;
            vm.recorder.unblock();
            ScriptedVm::now += 1;
        },
        [](const profile::Profile& profile) {
            CHECK(profile.total[Metric::time] == 5'000'000'001);
        });
}

TEST_CASE("nothing is recorded while stopped, and frames carry on") {
    in_each_format(
        [](ScriptedVm& vm) {
            vm.op(1, 10);
            vm.session.set_recording(false);
            vm.op(2, 200);
            vm.enter("late");
            vm.op(3, 3000);
            vm.session.set_recording(true);
            vm.op(4, 40);
        },
        [](const profile::Profile& profile) {
            CHECK(profile.total == profile::Cost{2, 50, 0});
            CHECK(function_named(profile, "late").self[Metric::time] == 40);
            CHECK(function_named(profile, "main").inclusive[Metric::time] == 50);
        });
}

TEST_CASE("an escape counts once per execution, and a call is none") {
    for (const std::string options : {"mode=count", "format=trace"}) {
        ScriptedVm vm(options);
        vm.begin(0);
        vm.enter("main");
        for (int i = 0; i < 3; ++i) {
            vm.op(1, 1);
            callback(vm, 1);
            callback(vm, 1);
            vm.recorder.escape();
        }
        vm.op(1, 1);
        vm.op(50, 1);
        callback(vm, 1);
        const profile::Profile profile = vm.finish();
        CHECK(line_of(profile, 1).escapes == 3);
        CHECK(line_of(profile, 50).escapes == 0);
    }
}

TEST_CASE("mode calls gives exact calls, and counts a recursive function's time once") {
    ScriptedVm vm("mode=calls");
    vm.begin(0);
    vm.enter("main");
    for (int depth = 0; depth < 3; ++depth) {
        vm.op(50 + depth, 100);
        vm.enter("down");
    }
    vm.op(1, 7);
    vm.recorder.unwind_to(1);
    vm.op(2, 1);
    const profile::Profile profile = vm.finish();
    CHECK(function_named(profile, "down").calls == 3);
    CHECK(function_named(profile, "down").inclusive[Metric::time] == 207);
    CHECK(function_named(profile, "main").self[Metric::time] == 101);
}

TEST_CASE("a running process's totals are whole, with its open frames") {
    ScriptedVm vm("format=totals,mode=timed");
    vm.begin(0);
    vm.enter("main");
    vm.op(50, 10);
    vm.enter("busy");
    vm.op(1, 200);
    vm.op(2, 0);
    const profile::Profile profile = vm.file.read();
    CHECK_FALSE(profile.complete);
    CHECK(function_named(profile, "main").inclusive == profile::Cost{3, 210, 0});
    CHECK(function_named(profile, "busy").inclusive == profile::Cost{2, 200, 0});
}

TEST_CASE("a timeline of any length keeps its proportions, and shows time outside guest code") {
    constexpr Nanoseconds hour = 3'600'000'000'000;
    ScriptedVm vm("format=totals,mode=timed");
    for (const char* name : {"first", "second"}) {
        const std::size_t level = vm.begin(0);
        vm.enter(name);
        vm.op(1, hour);
        vm.recorder.unwind_to(0);
        vm.recorder.end_level(level);
        ScriptedVm::now += hour;
    }
    const profile::Profile profile = vm.finish();
    const auto& spans = profile.threads.at(0).timeline;
    REQUIRE(spans.size() == 3);
    CHECK(spans[1].function == profile::no_index);
    CHECK(profile.functions.at(spans[2].function).name == "second");
    for (const auto& span : spans) {
        CHECK(static_cast<double>(span.duration_ns) == doctest::Approx(hour).epsilon(0.01));
    }
}
