#include "runcore/session/settings.hpp"
#include "runcore/session/source_store.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <stdexcept>

using namespace opscope;

namespace {

struct Variable {
    Variable(const char* variable, const char* value) : name(variable) { setenv(name, value, 1); }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable() { unsetenv(name); }

    const char* name;
};

constexpr Defaults launcher{Format::totals, Mode::mixed};

} // namespace

TEST_CASE("an option beats our variable, which beats Parrot's") {
    const Variable parrots("PARROT_PROFILING_FILENAME", "StdOut");
    CHECK(Settings::resolve("").output == "stdout");
    const Variable ours("OPSCOPE_OUTPUT", "b");
    CHECK(Settings::resolve("").output == "b");
    CHECK(Settings::resolve(R"(output=c\,d,paused)").output == "c,d");
}

TEST_CASE("any of Parrot's variables makes pprof the default, and its switches are on when set") {
    CHECK(Settings::resolve("", launcher).format == Format::totals);
    CHECK(Settings::resolve("", launcher).mode == Mode::mixed);
    const Variable set("PARROT_PROFILING_ANNOTATIONS", "0");
    const Settings settings = Settings::resolve("", launcher);
    CHECK(settings.format == Format::pprof);
    CHECK(settings.mode == Mode::timed);
    CHECK(settings.annotations);
    CHECK(Settings::resolve("mode=count").format == Format::totals);
}

TEST_CASE("a bad setting is named with its mend") {
    CHECK_THROWS_WITH(Settings::resolve("clock=sun"),
                      "'sun' is not a valid clock: use wall or cpu");
    CHECK_THROWS_WITH(Settings::resolve("rate=0"),
                      "'0' is not a valid rate: use 1 to 20000 samples a second");
    CHECK_THROWS_AS(Settings::resolve("mode=count,format=pprof"), std::invalid_argument);
    CHECK_THROWS_AS(Settings::resolve("colour=1"), std::invalid_argument);
}

TEST_CASE("made-up code is named by its text, up to a limit") {
    SourceStore sources("/");
    CHECK(sources.name("eval", "a") == "eval");
    CHECK(sources.name("eval", "b") == "eval #2");
    CHECK(sources.name("eval", "a") == "eval");
    CHECK(sources.text_of("eval #2") == "b");
    for (std::size_t i = 2; i < SourceStore::most_texts_of_one_origin; ++i) {
        sources.name("eval", std::to_string(i));
    }
    CHECK(sources.name("eval", "c") == "eval [truncated]");
}
