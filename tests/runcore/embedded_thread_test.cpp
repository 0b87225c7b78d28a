// The inline fast path, frames on demand, and when `describe` is called.
#include "tests/runcore/scratch_profile.hpp"

#include <opscope/opscope.h>

#include <doctest/doctest.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>
#include <vector>

using opscope::Metric;

namespace {

/// Function number f, from 0, has three ops, on the lines 10f + 1 to 10f + 3.
constexpr std::array<std::array<uint32_t, 3>, 3> code{{{1, 2, 3}, {11, 12, 13}, {21, 22, 23}}};
constexpr std::array names{"outer", "middle", "inner"};
constexpr char idle = 0;
constexpr char busy = 0;

/// It does as the guide says, and looks each pc up in the frame that it last reported.
struct Vm {
    struct Frame {
        size_t function;
        const uint32_t* pc;
    };

    Vm(const std::string& options, const std::string& path)
        : session(opscope_open("vm", (options + ",output=" + path).c_str(), nullptr, 0)),
          thread(opscope_thread_open(session, "main", describe, this)) {}

    static void describe(void* self, const void* pc, opscope_site* site) {
        Vm& vm = *static_cast<Vm*>(self);
        const uint32_t line = *static_cast<const uint32_t*>(pc);
        ++(line / 10 == vm.reported ? vm.described_in_top_frame : vm.described_elsewhere);
        opscope_locate(site, line, line, "work", 1);
    }

    static void walk(void* self, opscope_thread* thread) {
        Vm& vm = *static_cast<Vm*>(self);
        ++vm.walks;
        uintptr_t depth = 0;
        for (const Frame& frame : vm.frames) {
            opscope_add_frame(thread, ++depth, vm.define(frame.function), frame.pc);
            vm.reported = frame.function;
        }
    }

    void report_on_demand() { opscope_on_demand(thread, walk, &word, &idle, &busy); }
    bool is_busy() const {
        const void* now = __atomic_load_n(&word, __ATOMIC_RELAXED);
        return now == &busy;
    }

    opscope_function* define(size_t function) const {
        return opscope_define(thread, names.at(function), "a.vm", 1);
    }

    void call(size_t function) {
        if (is_busy()) {
            opscope_enter(thread, frames.size(), frames.size() + 1, define(function));
            reported = function;
        }
        frames.push_back({function, nullptr});
    }

    void leave() {
        if (is_busy()) {
            opscope_unwind(thread, frames.size() - 1);
            reported = frames.size() > 1 ? frames[frames.size() - 2].function : code.size();
        }
        frames.pop_back();
    }

    void step(size_t op) {
        const uint32_t* pc = &code.at(frames.back().function).at(op);
        if (is_busy()) {
            opscope_step(thread, pc);
        }
        frames.back().pc = pc;
    }

    void loop(int times) {
        for (int i = 0; i < times; ++i) {
            step(0);
            step(1);
            step(2);
        }
    }

    /// The stack grows down, so a nested runloop gets a lower address.
    size_t begin_runloop(size_t nesting = 0) {
        return opscope_runloop_begin(thread, &c_stack.at(c_stack.size() - 1 - nesting));
    }

    /// Stays in the current op until opscope has a sample to take.
    void await_sample() const {
        while (__atomic_load_n(&OPSCOPE_PRIVATE_HEAD(thread)->gate, __ATOMIC_RELAXED) < 2) {
            std::this_thread::yield();
        }
    }

    void close() const {
        opscope_thread_close(thread);
        CHECK(opscope_close(session) == 0);
    }

    opscope_session* session;
    opscope_thread* thread;
    const void* volatile word = &busy;
    std::vector<Frame> frames;
    std::array<char, 2> c_stack{};
    size_t reported = code.size();
    int described_in_top_frame = 0;
    int described_elsewhere = 0;
    int walks = 0;
};

} // namespace

TEST_CASE("in every mode, a pc is described while its frame is the top one that was reported") {
    for (const std::string mode : {"count", "timed", "mixed", "sample", "calls"}) {
        for (const bool on_demand : {false, true}) {
            CAPTURE(mode);
            CAPTURE(on_demand);
            const ScratchFile file;
            Vm vm("format=totals,mode=" + mode, file.path);
            if (on_demand) {
                vm.report_on_demand();
            }
            const auto step = [&](size_t op) {
                vm.step(op);
                if (mode == "sample") {
                    vm.await_sample();
                }
            };
            const size_t level = vm.begin_runloop();
            vm.call(0);
            step(0);
            vm.call(1);
            step(0);
            vm.call(2);
            step(0);
            vm.leave();
            vm.step(1);
            // A nested runloop outlives the frame whose op began it.
            const size_t nested = vm.begin_runloop(1);
            vm.leave();
            opscope_runloop_end(vm.thread, nested);
            vm.call(2);
            step(1);
            opscope_runloop_end(vm.thread, level);
            vm.close();
            CHECK(vm.described_in_top_frame >= 2);
            CHECK(vm.described_elsewhere == 0);
        }
    }
}

TEST_CASE("a stop from any thread holds from the next op, however usual that op is") {
    const ScratchFile file;
    Vm vm("mode=count", file.path);
    vm.call(0);
    vm.loop(10);
    vm.step(0);
    std::jthread(opscope_stop, vm.session).join();
    vm.step(1);
    vm.loop(10);
    opscope_start(vm.session);
    vm.loop(1);
    vm.close();
    const auto profile = file.read();
    CHECK(line_of(profile, 1).self[Metric::ops] == 12);
    CHECK(line_of(profile, 2).self[Metric::ops] == 11);
}

TEST_CASE("an escape and a call belong to the op that was last counted inline") {
    const ScratchFile file;
    Vm vm("mode=count", file.path);
    vm.call(0);
    for (int i = 0; i < 10; ++i) {
        vm.step(0);
        vm.step(1);
        opscope_escape(vm.thread);
        vm.step(2);
        vm.call(1);
        vm.loop(1);
        vm.leave();
        opscope_escape(vm.thread); // No op is running.
    }
    vm.close();
    const auto profile = file.read();
    CHECK(line_of(profile, 2).escapes == 10);
    CHECK(line_of(profile, 3).escapes == 0);
    CHECK(profile.calls.back().line == 3);
    CHECK(profile.calls.back().count == 10);
}

TEST_CASE("a paused VM is asked for nothing, and a start from another thread wakes it") {
    const ScratchFile file;
    Vm vm("mode=count,paused", file.path);
    vm.report_on_demand();
    vm.begin_runloop();
    CHECK_FALSE(vm.is_busy());
    vm.call(0);
    vm.call(1);
    vm.loop(10);
    CHECK(vm.walks == 0);
    std::jthread(opscope_start, vm.session).join();
    vm.loop(2);
    opscope_stop(vm.session);
    vm.loop(1);
    CHECK_FALSE(vm.is_busy());
    vm.close();
    const auto profile = file.read();
    CHECK(function_named(profile, "outer").inclusive[Metric::ops] == 6);
    CHECK(function_named(profile, "middle").self[Metric::ops] == 6);
}

TEST_CASE("a region that starts in a nested runloop keeps the outer one's frames") {
    const ScratchFile file;
    Vm vm("mode=count,paused", file.path);
    vm.report_on_demand();
    vm.begin_runloop();
    vm.call(0);
    vm.call(1);
    vm.step(0);
    const size_t nested = vm.begin_runloop(1);
    vm.call(2);
    opscope_start(vm.session);
    vm.loop(1);
    vm.leave();
    opscope_runloop_end(vm.thread, nested);
    vm.loop(2);
    vm.close();
    const auto profile = file.read();
    CHECK(function_named(profile, "inner").self[Metric::ops] == 3);
    CHECK(function_named(profile, "middle").self[Metric::ops] == 6);
    CHECK(function_named(profile, "outer").inclusive[Metric::ops] == 9);
}

TEST_CASE("a sample goes to the op that it fell in, though the library never saw that op begin") {
    for (const std::string mode : {"mixed", "sample"}) {
        CAPTURE(mode);
        const ScratchFile file;
        Vm vm("mode=" + mode, file.path);
        vm.report_on_demand();
        vm.begin_runloop();
        vm.call(0);
        constexpr unsigned rounds = 20;
        for (unsigned i = 0; i < rounds; ++i) {
            vm.step(0);
            vm.step(1);
            vm.await_sample();
            vm.step(2);
        }
        vm.close();
        // A round loses its sample only if that comes while the library is running.
        CHECK(line_of(file.read(), 2).self[Metric::samples] > rounds / 2);
    }
}

TEST_CASE("a kill in an op that was counted inline keeps its count and its samples") {
    const ScratchFile file;
    const pid_t child = fork();
    if (child == 0) {
        Vm vm("mode=mixed", file.path);
        vm.begin_runloop();
        vm.call(0);
        vm.loop(10);
        vm.step(0);
        vm.step(1);
        const auto samples = [&] { return line_of(file.read(), 2).self[Metric::samples]; };
        alarm(60); // The test fails, and does not hang.
        for (const auto before = samples(); samples() < before + 5;) {
            std::this_thread::yield();
        }
        raise(SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(WTERMSIG(status) == SIGKILL);
    const auto profile = file.read();
    CHECK(profile.total[Metric::ops] == 32);
    CHECK(line_of(profile, 2).self[Metric::samples] >= 5);
}

TEST_CASE("an embedder's method is the wrapper, whatever it calls its language") {
    const ScratchFile file;
    opscope_close(opscope_open("lua", ("mode=count,output=" + file.path).c_str(), nullptr, 0));
    CHECK(file.read().notes.at("method") == "wrapper");
}
