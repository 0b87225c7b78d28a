// Natives under an injected clock, and waits and collections from injected samples.
#include "profile/transform/natives.hpp"
#include "profile/usage.hpp"
#include "runcore/sample/core_watch.hpp"
#include "tests/runcore/scripted_vm.hpp"

#include <doctest/doctest.h>

using namespace opscope;

namespace {

void call(ScriptedVm& vm, std::uint32_t line, const std::string& native, Nanoseconds time) {
    vm.op(line, 0);
    vm.recorder.call_native(std::hash<std::string>{}(native), [&] {
        ScriptedVm::now += 1'000'000; // None of that may show.
        return native;
    });
    ScriptedVm::now += time;
}

} // namespace

TEST_CASE("a native has its time before and after its callbacks, and counts once in recursion") {
    for (const std::string mode : {"timed", "calls"}) {
        CAPTURE(mode);
        ScriptedVm vm("format=totals,mode=" + mode);
        vm.session.note("natives", "yes");
        const std::size_t outer = vm.begin(0);
        vm.enter("main");
        vm.op(1, 1);
        call(vm, 50, "sort", 10);
        const std::size_t inner = vm.begin(1);
        vm.enter("compare");
        vm.op(2, 100);
        call(vm, 51, "sort", 1000);
        vm.recorder.end_level(inner);
        ScriptedVm::now += 10'000;
        vm.recorder.finish_op(outer);
        vm.op(3, 100'000);
        vm.recorder.end_level(outer);

        const profile::Profile read = vm.finish();
        CHECK(function_named(read, "main").self[Metric::time] == 110'011);
        const profile::Profile profile = natives_as_functions(read);
        validate(profile);
        CHECK(function_named(profile, "main").self[Metric::time] == 100'001);
        CHECK(function_named(profile, "compare").self[Metric::time] == 100);
        CHECK(function_named(profile, "sort").calls == 2);
        CHECK(function_named(profile, "sort").self[Metric::time] == 11'010);
        CHECK(function_named(profile, "sort").inclusive[Metric::time] == 11'110);
    }
}

TEST_CASE("a wait is in the inclusive cost of the one call that it came under") {
    ScriptedVm vm("format=totals,mode=mixed");
    vm.session.suspend_own_threads();
    vm.session.note("gc", "yes");
    vm.recorder.mailbox().take_sample();
    const std::size_t level = vm.begin(0);
    vm.enter("main");
    using enum Mailbox::Activity;
    std::uint32_t line = ScriptedVm::first_call;
    for (const auto activity : {working, waiting, collecting}) {
        vm.op(line++, 0);
        for (int depth = 0; depth < 3; ++depth) {
            vm.enter("recursive");
            vm.op(60, 0);
        }
        vm.recorder.mailbox().post_tick(1000, activity);
        vm.recorder.poll();
        vm.recorder.unwind_to(1);
    }
    vm.recorder.end_level(level);

    const profile::Profile profile = vm.finish();
    const auto parts = [](const profile::Cost& cost) {
        return std::array{cost[Metric::cpu], cost[Metric::wait], cost[Metric::gc]};
    };
    using Parts = std::array<std::uint64_t, 3>;
    CHECK(parts(function_named(profile, "recursive").inclusive) == Parts{2000, 1000, 1000});
    CHECK(parts(line_of(profile, 60).self) == Parts{2000, 1000, 1000});
    std::map<std::uint32_t, Parts> by_line;
    for (const profile::Call& made : profile.calls) {
        by_line[made.line] = parts(made.inclusive);
    }
    CHECK(by_line[50] == Parts{1000, 0, 0});
    CHECK(by_line[51] == Parts{0, 1000, 0});
    CHECK(by_line[52] == Parts{1000, 0, 1000});
    CHECK(by_line[60] == Parts{});
}

TEST_CASE("a thread is running if its clock moves, or if it ran until the sampler woke") {
    using enum CoreWatch::State;
    const auto state = [](Nanoseconds first, Nanoseconds second) {
        CoreWatch watch;
        watch.look(0);
        return watch.state(1'000'000, [&] { return std::exchange(first, second); });
    };
    CHECK(state(0, 0) == waiting);
    CHECK(state(300'000, 301'000) == running);
    CHECK(state(990'000, 990'000) == running);
    CHECK(state(300'000, 300'000) == probably_waiting);
}

TEST_CASE("the elapsed time counts processes that overlap once, and leaves out gaps between runs") {
    profile::Profile profile;
    profile.processes = {{1000, 50, 1}, {100, 100, 7}, {150, 80, 2}, {160, 0, 0}};
    profile.runs = 4;
    CHECK(elapsed_ns(profile) == 180);
    CHECK(peak_memory(profile).bytes == 7);
    CHECK_FALSE(peak_memory(profile).is_of_all);
    profile.processes.back().start_ns = 500; // Nothing tells how long that one ran.
    CHECK_FALSE(elapsed_ns(profile).has_value());
}
