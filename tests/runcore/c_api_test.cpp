#include "tests/runcore/scratch_profile.hpp"

#include <opscope/opscope.h>

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <barrier>
#include <csetjmp>
#include <ctime>
#include <thread>

using opscope::Metric;

namespace {

/// An op is its line.
void describe(void* /*vm*/, const void* pc, opscope_site* site) {
    opscope_locate(site, 0, *static_cast<const uint32_t*>(pc), "work", 0);
}

struct Recording {
    explicit Recording(const std::string& options)
        : session(opscope_open("vm", (options + ",output=" + file.path).c_str(), nullptr, 0)) {
        REQUIRE(session != nullptr);
    }

    opscope_thread* open_thread() const {
        return opscope_thread_open(session, "worker", describe, nullptr);
    }

    opscope::profile::Profile finish() const {
        CHECK(opscope_close(session) == 0);
        return file.read();
    }

    ScratchFile file;
    opscope_session* session;
};

const uint32_t line_one = 1;

void call(opscope_thread* thread, int times, const uint32_t* op = &line_one) {
    const size_t level = opscope_runloop_begin(thread, __builtin_frame_address(0));
    opscope_function* tick = opscope_define(thread, "tick", "a.vm", 1);
    for (int i = 0; i < times; ++i) {
        opscope_enter(thread, 0, 1, tick);
        opscope_step(thread, op);
        opscope_step_done(thread, level);
    }
    opscope_unwind(thread, 0);
    opscope_runloop_end(thread, level);
}

} // namespace

TEST_CASE("threads are counted exactly and apart, while others free code") {
    for (const std::string options :
         {"mode=count", "format=trace", "mode=mixed,rate=20000", "mode=mixed,clock=cpu"}) {
        CAPTURE(options);
        const Recording recording(options);
        std::vector<std::jthread> threads;
        for (int number = 1; number <= 4; ++number) {
            threads.emplace_back([&recording, number] {
                opscope_thread* thread = recording.open_thread();
                for (int round = 0; round < 100; ++round) {
                    call(thread, 10 * number);
                    opscope_forget(thread, &line_one, sizeof line_one);
                }
                opscope_thread_close(thread);
            });
        }
        threads.clear();
        const auto profile = recording.finish();
        CHECK(function_named(profile, "tick").calls == 10'000);
        CHECK(profile.total[Metric::ops] == 10'000);
        CHECK(profile.threads.size() == 4);
    }
}

TEST_CASE("one thread can start and stop another") {
    const Recording recording("mode=count,paused");
    std::barrier turn(2);
    std::jthread worker([&] {
        opscope_thread* thread = recording.open_thread();
        for (const int times : {1, 10, 100}) {
            turn.arrive_and_wait();
            call(thread, times);
            turn.arrive_and_wait();
        }
        opscope_thread_close(thread);
    });
    for (const auto change : {opscope_stop, opscope_start, opscope_stop}) {
        change(recording.session);
        turn.arrive_and_wait();
        turn.arrive_and_wait();
    }
    worker = {};
    CHECK(function_named(recording.finish(), "tick").calls == 10);
}

TEST_CASE("starting and stopping may race with a thread that is being sampled") {
    const Recording recording("mode=sample,paused");
    std::atomic<int> rounds{0};
    std::jthread worker([&](const std::stop_token& stop) {
        opscope_thread* thread = recording.open_thread();
        for (; !stop.stop_requested(); ++rounds) {
            call(thread, 100);
        }
        opscope_thread_close(thread);
    });
    for (int i = 0; i < 20; ++i) {
        opscope_start(recording.session);
        for (const int before = rounds; rounds < before + 2;) {
            std::this_thread::yield();
        }
        opscope_stop(recording.session);
    }
    worker = {};
    CHECK(function_named(recording.finish(), "tick").line == 1);
}

TEST_CASE("code freed by one thread is described again in another") {
    const Recording recording("mode=count");
    opscope_thread* runner = recording.open_thread();
    opscope_thread* freer = recording.open_thread();
    uint32_t op = 5;
    call(runner, 2, &op);
    opscope_forget(freer, &op, sizeof op);
    op = 6;
    call(runner, 3, &op);
    opscope_thread_close(runner);
    opscope_thread_close(freer);
    const auto profile = recording.finish();
    CHECK(line_of(profile, 5).self[Metric::ops] == 2);
    CHECK(line_of(profile, 6).self[Metric::ops] == 3);
}

TEST_CASE("a profile of very many short threads stays small and exact") {
    const Recording recording("mode=count");
    for (int i = 0; i < 1000; ++i) {
        opscope_thread* thread = recording.open_thread();
        call(thread, 1);
        opscope_thread_close(thread);
    }
    const auto profile = recording.finish();
    CHECK(function_named(profile, "tick").calls == 1000);
    CHECK(profile.threads.size() == 64);
    CHECK(profile.threads.back().name == "later threads");
}

TEST_CASE("a block is profiled, a resumed fiber is no new call, and its source is kept") {
    const Recording recording("mode=count,paused");
    opscope_source(recording.session, "a.vm", "text", 4);
    opscope_thread* thread = recording.open_thread();
    call(thread, 100);
    const auto block = [](void* argument) {
        auto* own = static_cast<opscope_thread*>(argument);
        call(own, 3);
        opscope_resume(own, 0, 1, opscope_define(own, "tick", "a.vm", 1));
        opscope_step(own, &line_one);
        opscope_escape(own);
    };
    opscope_profile(recording.session, block, thread);
    call(thread, 100);
    opscope_thread_close(thread);
    const auto profile = recording.finish();
    CHECK(function_named(profile, "tick").calls == 3);
    CHECK(line_of(profile, 1).self[Metric::ops] == 4);
    CHECK(line_of(profile, 1).escapes == 1);
    CHECK(profile.files.at(0).source == "text");
}

TEST_CASE("bad options and unwritable files give a message, not a session") {
    std::array<char, 200> error{};
    CHECK(opscope_open("vm", "format=xml", error.data(), error.size()) == nullptr);
    CHECK(std::string(error.data()).starts_with("'xml' is not a valid format"));
    CHECK(opscope_open("vm", "output=/nowhere/a", error.data(), error.size()) == nullptr);
    CHECK(std::string(error.data()).starts_with("cannot write the profile to /nowhere/a: No such"));
}

TEST_CASE("blocks that overlap on two threads do not end each other") {
    struct Shared {
        const Recording recording{"mode=count,paused"};
        std::barrier<> turn{2};
    } shared;
    std::jthread second([&shared] {
        shared.turn.arrive_and_wait(); // The first block has begun.
        const auto block = [](void* argument) {
            auto& [recording, turn] = *static_cast<Shared*>(argument);
            turn.arrive_and_wait();
            turn.arrive_and_wait(); // The first block has ended.
            opscope_thread* thread = recording.open_thread();
            call(thread, 7);
            opscope_thread_close(thread);
        };
        opscope_profile(shared.recording.session, block, &shared);
    });
    const auto block = [](void* argument) {
        static_cast<Shared*>(argument)->turn.arrive_and_wait();
        static_cast<Shared*>(argument)->turn.arrive_and_wait();
    };
    opscope_profile(shared.recording.session, block, &shared);
    shared.turn.arrive_and_wait();
    second = {};
    opscope_thread* afterwards = shared.recording.open_thread();
    call(afterwards, 100);
    opscope_thread_close(afterwards);
    CHECK(function_named(shared.recording.finish(), "tick").calls == 7);
}

TEST_CASE("blocks work again after one was left by an exception, or by longjmp and a stop") {
    const Recording recording("mode=count,paused");
    opscope_thread* thread = recording.open_thread();
    static std::jmp_buf outside;
    if (setjmp(outside) == 0) {
        opscope_profile(
            recording.session, [](void*) { std::longjmp(outside, 1); }, nullptr);
    }
    opscope_stop(recording.session);
    CHECK_THROWS(opscope_profile(
        recording.session, [](void*) { throw std::runtime_error("left"); }, nullptr));
    call(thread, 100);
    opscope_profile(
        recording.session, [](void* own) { call(static_cast<opscope_thread*>(own), 3); }, thread);
    call(thread, 100);
    opscope_thread_close(thread);
    CHECK(function_named(recording.finish(), "tick").calls == 3);
}

TEST_CASE("a wait that was left by longjmp ends at the next op, and later waits are left out") {
    const Recording recording("format=totals,mode=timed,clock=cpu");
    opscope_thread* thread = recording.open_thread();
    constexpr std::clock_t spin = CLOCKS_PER_SEC / 20;
    const auto use_processor = [] {
        for (const std::clock_t start = std::clock(); std::clock() - start < spin;) {
        }
    };
    const std::array<uint32_t, 5> lines{1, 2, 3, 4, 5};
    const size_t level = opscope_runloop_begin(thread, __builtin_frame_address(0));
    opscope_step(thread, &lines[0]);
    opscope_block(thread); // It never ends.
    opscope_step(thread, &lines[1]);
    use_processor();
    opscope_step(thread, &lines[2]);
    opscope_block(thread);
    use_processor();
    opscope_unblock(thread);
    opscope_step(thread, &lines[3]);
    opscope_block(thread); // It calls back into the VM, and then waits on.
    opscope_step(thread, &lines[4]);
    use_processor();
    opscope_unblock(thread);
    opscope_runloop_end(thread, level);
    opscope_thread_close(thread);
    const auto profile = recording.finish();
    const std::uint64_t worked = line_of(profile, 2).self[Metric::time];
    CHECK(line_of(profile, 3).self[Metric::time] < worked / 2);
    CHECK(line_of(profile, 5).self[Metric::time] < worked / 2);
}

TEST_CASE("dlsym still answers each caller for itself while a session is open") {
    const Recording recording("mode=count");
    CHECK(dlsym(RTLD_NEXT, "opscope_open") == reinterpret_cast<void*>(opscope_open));
    recording.finish();
}
