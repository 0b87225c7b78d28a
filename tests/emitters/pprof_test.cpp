#include "emitters/pprof.hpp"
#include "lineinfo/catalog.hpp"
#include "tests/emitters/memory_sink.hpp"

#include <doctest/doctest.h>

using namespace opscope;

namespace {

const std::string bogus_main = "CS:{x{ns:main}x}{x{file:no_file}x}{x{sub:0x1}x}{x{ctx:0x1}x}\n";
const std::string preamble =
    "CLI: vm a\nVERSION:2\n" + bogus_main + "OP:{x{line:0}x}{x{time:0}x}{x{op:noop}x}\n";

struct Stream {
    explicit Stream(bool annotations = false, bool canonical = false)
        : emitter(sink, {"vm a", annotations, canonical}) {}

    void enter(std::string_view name, std::string_view ns = {}) {
        const Site* from = stack.empty() ? nullptr : &stack.back()->entry;
        stack.push_back(&catalog.function({name, "a", 1, ns}));
        emitter.define(*stack.back());
        emitter.enter(*stack.back(), from, Entry::start);
    }

    void leave() {
        stack.pop_back();
        emitter.leave();
    }

    void op(std::string_view name, Nanoseconds time = 5, const Annotations& annotations = {}) {
        Site& site =
            catalog.site(*stack.back(), {.line = 9, .op = name, .annotations = annotations});
        if (!site.prepared) {
            emitter.define(site);
        }
        emitter.op(site, time);
    }

    std::string body() {
        emitter.flush();
        REQUIRE(sink.text().starts_with(preamble));
        return sink.text().substr(preamble.size());
    }

    /// The `ns` of each CS.
    std::string switches() {
        const std::string text = body();
        std::string names;
        for (std::size_t at = 0; (at = text.find("{x{ns:", at)) != std::string::npos;) {
            at += 6;
            names += text.substr(at, text.find('}', at) - at) + " ";
        }
        return names;
    }

    Catalog catalog;
    MemorySink sink;
    PprofEmitter emitter;
    std::vector<Function*> stack;
};

} // namespace

TEST_CASE("an op is a CS, its annotations and an OP, and a runloop ends at the bogus main") {
    Stream stream(true);
    stream.enter("f");
    stream.op("add", 1353, {{"line", "7"}});
    stream.emitter.end_runloop();
    CHECK(stream.body() == "CS:{x{ns:f}x}{x{file:a}x}{x{sub:0x11}x}{x{ctx:0x10}x}\n"
                           "AN:{x{name:line}x}{x{value:7}x}\n"
                           "OP:{x{line:9}x}{x{time:1353}x}{x{op:add}x}\n"
                           "END_OF_RUNLOOP:1\n" +
                               bogus_main + "OP:{x{line:1}x}{x{time:0}x}{x{op:noop}x}\n");
}

TEST_CASE("canonical output has no real time or address, and annotations are off by default") {
    Stream stream(false, true);
    stream.enter("f");
    stream.op("add", 1353, {{"line", "7"}});
    CHECK(stream.body() == "CS:{x{ns:f}x}{x{file:a}x}{x{sub:0x3}x}{x{ctx:0x3}x}\n"
                           "OP:{x{line:9}x}{x{time:1}x}{x{op:add}x}\n");
}

TEST_CASE("times of every length are written whole") {
    for (const Nanoseconds time : {0UL, 9UL, 10UL, 99UL, 100UL, 999UL, 1000UL, 1UL << 32, ~0UL}) {
        Stream stream;
        stream.enter("f");
        stream.op("add", time);
        CHECK(stream.body().ends_with("{x{time:" + std::to_string(time) + "}x}{x{op:add}x}\n"));
    }
}

TEST_CASE("no name can break a record") {
    Stream stream;
    stream.enter("two\nlines}x}{x{\\x41}x");
    stream.op("add");
    CHECK(stream.body().starts_with(R"(CS:{x{ns:two\x0alines\x7dx}\x7bx{\x5cx41\x7dx}x}{x{file:)"));
}

TEST_CASE("a reader is told each frame's true parent") {
    Stream stream;
    stream.enter("outer");
    stream.enter("a");
    SUBCASE("when the parent has run no op yet") {
        stream.op("add");
        CHECK(stream.switches() == "outer a ");
    }
    SUBCASE("between siblings") {
        stream.op("leavesub");
        stream.leave();
        stream.enter("b");
        stream.op("add");
        CHECK(stream.switches() == "outer a outer b ");
    }
    SUBCASE("but not where Parrot's own op has said that the frame ended") {
        stream.op("returncc");
        stream.leave();
        stream.enter("b");
        stream.op("add");
        CHECK(stream.switches() == "outer a b ");
    }
    SUBCASE("when a new runloop carries on in an old frame") {
        stream.op("sleep");
        stream.emitter.end_runloop();
        stream.op("add");
        CHECK(stream.switches() == "outer a main a ");
    }
}

TEST_CASE("a free noop on the calling line keeps two CS records apart") {
    Stream stream;
    stream.enter("outer");
    stream.enter("a");
    stream.op("add");
    CHECK(stream.body() == "CS:{x{ns:outer}x}{x{file:a}x}{x{sub:0x11}x}{x{ctx:0x10}x}\n"
                           "OP:{x{line:1}x}{x{time:00}x}{x{op:noop}x}\n"
                           "CS:{x{ns:a}x}{x{file:a}x}{x{sub:0x12}x}{x{ctx:0x11}x}\n"
                           "OP:{x{line:9}x}{x{time:5}x}{x{op:add}x}\n");
}

TEST_CASE("canonical output has no filler, and spells CALL and Parrot's names as they are") {
    Stream stream(false, true);
    stream.enter("lua;f");
    stream.enter("parrot;\xc3\xaf", "parrot;\xef");
    stream.op("CALL");
    CHECK(stream.body() == "CS:{x{ns:lua;f}x}{x{file:a}x}{x{sub:0x3}x}{x{ctx:0x3}x}\n"
                           "CS:{x{ns:parrot;\xef}x}{x{file:a}x}{x{sub:0x3}x}{x{ctx:0x3}x}\n"
                           "OP:{x{line:9}x}{x{time:1}x}{x{op:CALL}x}\n");
}

TEST_CASE("a name is given in a comment only where its ns does not give it") {
    Stream stream;
    stream.enter("A::b", "perl;A;b");
    stream.enter("parrot;A;b");
    CHECK(stream.body().empty());
    stream.enter("fib", "vm;fib");
    CHECK(stream.body() == "# opscope name: {x{ns:vm;fib}x}{x{name:fib}x}\n");
}

TEST_CASE("writes grow with the stream, and lose nothing as they do") {
    constexpr std::size_t ops = 200'000;
    const std::string record = "OP:{x{line:9}x}{x{time:20}x}{x{op:add}x}\n";
    Stream stream;
    stream.enter("f");
    std::string expected = "CS:{x{ns:f}x}{x{file:a}x}{x{sub:0x11}x}{x{ctx:0x10}x}\n";
    for (std::size_t i = 0; i < ops; ++i) {
        stream.op("add", 20);
        expected += record;
    }
    CHECK(stream.sink.writes.front().size() / 1024 == 127);
    CHECK(stream.sink.writes.back().size() / 1024 == 511);
    CHECK((stream.body() == expected));
}

TEST_CASE("writes are large and hold whole records, however long one is") {
    Stream stream;
    stream.enter("f");
    for (int i = 0; i < 10'000; ++i) {
        stream.op("add");
    }
    CHECK(stream.sink.writes.size() < 5);
    stream.op(std::string(300'000, 'x'));
    CHECK(stream.body().ends_with(std::string(300'000, 'x') + "}x}\n"));
    for (const std::string& write : stream.sink.writes) {
        CHECK(write.ends_with("}x}\n"));
    }
}
