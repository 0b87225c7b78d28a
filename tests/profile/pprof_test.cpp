#include "tests/profile/figures.hpp"

#include <doctest/doctest.h>

using namespace opscope::test;
using doctest::Contains;
using opscope::Metric;
using Calls = std::map<std::string, std::uint64_t>;

namespace {

std::string cs(const std::string& ns, int context, const std::string& file = "f") {
    return "CS:{x{ns:" + ns + "}x}{x{file:" + file + "}x}{x{sub:0x9}x}{x{ctx:0x" +
           std::to_string(context) + "}x}\n";
}

std::string op(const std::string& name = "add", long long time = 1, int line = 1) {
    return "OP:{x{line:" + std::to_string(line) + "}x}{x{time:" + std::to_string(time) +
           "}x}{x{op:" + name + "}x}\n";
}

const std::string bogus_main =
    "CS:{x{ns:main}x}{x{file:no_file}x}{x{sub:0x1}x}{x{ctx:0x1}x}\n" + op("noop", 0);
const std::string start = "CLI: vm\nVERSION:2\n" + bogus_main;
const std::string end = "END_OF_RUNLOOP:1\n" + bogus_main;

} // namespace

TEST_CASE("a name is spelled as its language spells it") {
    const auto name = [](const char* ns) {
        return read(start + cs(ns, 5) + op()).functions[0].name;
    };
    CHECK(name("perl;A;B;c") == "A::B::c");
    CHECK(name("lua;a;b") == "a;b");
    CHECK(name("python;lua;b") == "lua;b");
    CHECK(name("parrot;A;b") == "parrot;A;b");
    CHECK(name("a\\x0ab\\x5cx41\\xzz\\x4") == "a\nb\\x41\\xzz\\x4");
    CHECK(name("one}x}\n\nthree") == "one}x}\n\nthree");
}

TEST_CASE("a comment gives the name that an ns does not") {
    const auto profile = read(start + "output# opscope name: {x{ns:vm;CLI:}x}{x{name:CLI:}x}\n" +
                              cs("vm;CLI:", 5) + op() + cs("vm;other", 6) + op() + end);
    CHECK(calls_of(profile) == Calls{{">CLI:", 1}, {"CLI:>vm;other", 1}});
    CHECK(profile.complete);
}

TEST_CASE("the filler between two CS records is no op, but a real noop is one") {
    const auto between = [](const std::string& record) {
        return read(start + cs("a", 5) + record + cs("b", 6) + op() + end);
    };
    const auto filled = between("OP:{x{line:7}x}{x{time:00}x}{x{op:noop}x}\n");
    CHECK(truths_of(filled) == truths_of(between("")));
    CHECK(filled.sites.size() == 1);
    CHECK(between(op("noop", 0)).total[Metric::ops] == 2);
}

TEST_CASE("an op after a return with no CS is a new call that reuses the context") {
    const auto profile = read(start + cs("sort", 5) + op() + cs("compare", 6) + op("returncc") +
                              op("returncc") + cs("sort", 5) + op() + end);
    CHECK(calls_of(profile) == Calls{{">sort", 1}, {"sort>compare", 2}});
}

TEST_CASE("a tail call that reuses its caller's context is a new frame") {
    const auto profile =
        read(start + cs("top", 4) + op() + cs("a", 5) + op("tailcall") + cs("b", 6) +
             op("tailcall") + cs("a", 5) + op("returncc") + cs("c", 7) + op());
    CHECK(calls_of(profile) ==
          Calls{{">top", 1}, {"top>a", 1}, {"a>b", 1}, {"b>a", 1}, {"top>c", 1}});
}

TEST_CASE("a loop of tail calls does not grow the stack") {
    std::string text = start;
    for (int context = 10; context < 3010; ++context) {
        text += cs("loop", context) + op("tailcall");
    }
    CHECK(truths_of(read(text, within({.stack_depth = 1100}))).at("loop").calls == 3000);
}

TEST_CASE("tasks that take turns each get their own stack back") {
    const auto profile =
        read(start + cs("a", 5) + op() + cs("a2", 6) + op() + end + cs("b", 7) + op("add", 100) +
             end + cs("a2", 6) + op("add", 10) + end + cs("b", 7) + op("add", 100) + end);
    CHECK(truths_of(profile) ==
          Truths{{"a", {1, 1, 1, 12}}, {"a2", {1, 2, 11, 11}}, {"b", {1, 2, 200, 200}}});
}

TEST_CASE("a frame whose ops lie in two files stays one call") {
    const auto profile = read(start + cs("a", 5) + op() + cs("a", 5, "included") + op() + end);
    CHECK(calls_of(profile) == Calls{{">a", 1}});
    CHECK(profile.files.at(profile.sites.at(1).file).name == "included");
}

TEST_CASE("numbered functions of one name stay apart, and closures of one sub stay together") {
    const auto functions = [](const char* one, const char* other) {
        const auto call = [](const char* sub, int line) {
            std::string record = cs("anon", 5 + line);
            return record.replace(record.find("0x9"), 3, sub) + op("returncc", 1, line);
        };
        return read(start + call(one, 1) + call(other, 2)).functions;
    };
    CHECK(functions("0x11", "0x12").size() == 2);
    CHECK(functions("0x11", "0x12").back().line == 2);
    CHECK(functions("0x55d5379c43c0", "0x55d5379c4488").size() == 1);
}

TEST_CASE("nested functions of one name and first line stay apart when runs are merged") {
    std::string inner = cs("anon", 6);
    inner.replace(inner.find("0x9"), 3, "0xa");
    const std::string run = start + cs("anon", 5) + op() + inner + op("add", 10) + end;
    CHECK(truths_of(read(run + run)) ==
          Truths{{"anon", {2, 2, 2, 22}}, {"anon #2", {2, 2, 20, 20}}});
}

TEST_CASE("a negative time is unwrapped, with a warning, and a long one is kept") {
    const auto profile = read(start + cs("a", 5) + op("sleep", -1381492497, -1) + end);
    CHECK(profile.total[Metric::time] == 2913474799);
    CHECK(profile.sites.at(0).line == 0);
    CHECK(warns(profile, "1 negative time (line 6)"));
    CHECK(read(start + cs("a", 5) + op("sleep", 9'000'000'000) + end).total[Metric::time] ==
          9'000'000'000);
}

TEST_CASE("the program's output is skipped and counted, even with a record glued to it") {
    const auto profile = read("VERSION:3\nearly " + start + "no newline" + cs("a", 5) +
                              "CLI: mine\n" + "\n# comment\n#" + op() + "####" + op("add", 7) +
                              "VERSION:2\n" + "OP: not one\n" + "bye" + end);
    CHECK(truths_of(profile) == Truths{{"a", {1, 1, 7, 7}}});
    CHECK(profile.command == "vm");
    CHECK(profile.complete);
    CHECK(profile.warnings ==
          std::vector<std::string>{"in: skipped 7 lines of other output (the first at line 1)"});
}

TEST_CASE("a broken record is reported, and takes no other with it") {
    const std::string whole = cs("a", 5) + op("add", 7);
    for (const std::string& record : {op("add", 900), cs("b", 6)}) {
        for (std::size_t size = 4; size + 1 < record.size(); ++size) {
            for (const std::string after : {"", "\n", "output\n"}) {
                CAPTURE(record.substr(0, size) + after);
                const auto profile =
                    read(start + whole + record.substr(0, size) + after + whole + end);
                CHECK(truths_of(profile) == Truths{{"a", {1, 2, 14, 14}}});
                CHECK(warns(profile, "lost 1 record (line 7)"));
                CHECK(!profile.complete);
            }
        }
    }
}

TEST_CASE("text that is cut anywhere gives what it holds") {
    const std::string whole = start + cs("a", 5) + op() + cs("b", 6) + op();
    for (std::size_t size = start.size(); size <= whole.size(); ++size) {
        const auto profile = read(whole.substr(0, size));
        CHECK(!profile.complete);
        CHECK(warns(profile, "cut short"));
        CHECK(read(whole.substr(0, size) + whole + end).total[Metric::ops] ==
              profile.total[Metric::ops] + 2);
    }
    const auto headless = read(op() + cs("a", 5) + op() + end);
    CHECK(headless.total[Metric::ops] == 1);
    CHECK(warns(headless, "no VERSION line"));
}

TEST_CASE("the closing message shows that a run which exited is whole") {
    const auto profile =
        read(start + cs("a", 5) + op() + "\nPROFILING RUNCORE: wrote profile to stderr\n" +
             "Use pprof2cg to generate Callgrind-compatible output from this file.\n");
    CHECK(profile.complete);
    CHECK(profile.warnings.empty());
}

TEST_CASE("the writer's comments are warnings, between any two records") {
    const std::string whole = start + cs("a", 5) + "AN:{x{name:n}x}{x{value:v}x}\n" + op() + end;
    const std::vector<std::string> warnings{"no CLI: or END_OF_RUNLOOP:1\nhere"};
    for (std::size_t at = 0; (at = whole.find('\n', at) + 1) != 0;) {
        for (const std::string kind : {"warning", "incomplete"}) {
            const std::string text = std::string(whole).insert(
                at, "# opscope " + kind + ": no CLI: or END_OF_RUNLOOP:1\\x0ahere\n");
            CAPTURE(text);
            const auto profile = read(whole + text);
            CHECK(profile.warnings == warnings);
            CHECK(profile.complete == (kind == "warning"));
            CHECK(truths_of(profile) == Truths{{"a", {2, 2, 2, 2}}});
            CHECK(profile.annotations.at(profile.sites.at(0).annotations).at("n") == "v");
        }
    }
}

TEST_CASE("the writer's comment may follow the program's output, but a name is no comment") {
    const std::string comment = "# opscope incomplete: lost";
    CHECK(warns(read(start + "no newline" + comment + "\n" + end), "lost"));
    const auto profile =
        read("CLI: vm " + comment + "\r\nVERSION:2\r\n" + cs(comment, 5) + op() + end);
    CHECK(profile.warnings.empty());
    CHECK(profile.functions.at(0).name == comment);
}

TEST_CASE("another version is refused with its line") {
    CHECK_THROWS_WITH(read("CLI: vm\nVERSION:3\n"), Contains("in: line 2: it is pprof version 3"));
    CHECK_THROWS_WITH(read("VERSION:1\n" + bogus_main), Contains("line 1: it is pprof version 1"));
    CHECK_THROWS_WITH(read(start + "CLI: vm\nVERSION:3\n"),
                      Contains("line 6: it is pprof version"));
}

TEST_CASE("text past a limit is refused, or truncated visibly") {
    const std::string long_text(300'000, 'x');
    const std::string whole = cs("a", 5) + op();
    CHECK(read(start + cs(long_text, 5) + op()).functions.at(0).name == long_text);
    CHECK_THROWS_WITH(read(start + cs(long_text, 5), within({.record_bytes = 1000})),
                      "in: line 5: a record is longer than the limit of 1000 bytes");
    CHECK(read(start + long_text + whole, within({.record_bytes = 1000})).total[Metric::ops] == 1);
    CHECK_THROWS_WITH(read(long_text, within({.record_bytes = 1000, .skipped_bytes = 5000})),
                      Contains("5000 bytes hold no pprof record"));
    CHECK_THROWS_WITH(read(start + whole + cs("a", 6), within({.stack_depth = 1})),
                      "in: line 7: calls nest deeper than the limit of 1");

    std::string text = start + whole;
    for (int line = 0; line < 50; ++line) {
        text += cs("f" + std::to_string(line), 6) + op("returncc", 1, line) + whole;
    }
    const auto truncated = read(text, within({.sites = 10}));
    CHECK(truncated.total[Metric::ops] == 101);
    CHECK(truths_of(truncated).at("[truncated]").ops == 41);

    text = start + whole;
    for (int times = 0; times < 6; ++times) {
        text += op("add", 999'999'999'999'999'999);
    }
    CHECK_THROWS_WITH(read(text), Contains("more than a century"));
}

TEST_CASE("data that decompresses past the limit is refused") {
    const std::string zstd_of_100000_newlines("\x28\xb5\x2f\xfd\0\x50\x03\x35\x0c\n", 10);
    CHECK_THROWS_WITH(read(zstd_of_100000_newlines, within({.decompressed_bytes = 99'999})),
                      "in: it decompresses to more than 99999 bytes");
}
