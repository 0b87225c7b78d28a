#include "reports/text.hpp"

#include <doctest/doctest.h>

#include <set>

using namespace opscope::reports;

TEST_CASE("ordinary names and backslashes are shown as they are") {
    for (const char* name : {"main::fib", "größe", "日本語", "a\\b", "C:\\xyz", "}x};\"'"}) {
        CHECK(printable(name) == name);
    }
}

TEST_CASE("control characters and invalid bytes are escaped") {
    CHECK(printable("a\nb\x1b[31m\x7f") == R"(a\x0ab\x1b[31m\x7f)");
    CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");         // CSI
    CHECK(printable("\xc0\xaf") == R"(\xc0\xaf)");         // overlong
    CHECK(printable("\xed\xa0\x80") == R"(\xed\xa0\x80)"); // a surrogate
    CHECK(printable("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)");
    CHECK(printable("a\xe6\x97") == R"(a\xe6\x97)");
    CHECK(printable("\xe2\x80\xa8") == R"(\xe2\x80\xa8)"); // the line separator
    CHECK(valid_utf8("a\n\xff") == "a\n\\xff");
}

TEST_CASE("distinct names stay distinct, even those that look like escapes") {
    std::vector<std::string> names{""};
    for (std::size_t i = 0; names[i].size() < 5; ++i) {
        for (const char byte : std::string_view("\\x0af\n\xff")) {
            names.push_back(names[i] + byte);
        }
    }
    for (const auto escape : {printable, valid_utf8}) {
        std::set<std::string> shown;
        for (const std::string& name : names) {
            shown.insert(escape(name));
        }
        CHECK(shown.size() == names.size());
    }
}

TEST_CASE("source keeps its backslashes and has its tabs expanded") {
    CHECK(printable_source("a\tb\t\"\\x41\"\x1b") == R"(a       b       "\x41"\x1b)");
}

TEST_CASE("lines are split whatever their ends") {
    CHECK(joined(split_lines("\xef\xbb\xbfone\r\n\ntwo"), "|") == "one||two");
}

TEST_CASE("clipping counts columns and never splits a character") {
    CHECK(width_of("a日é") == 4);
    CHECK(clip_end("abc", 3) == "abc");
    CHECK(clip_end("日本語", 4) == "日…");
    CHECK(clip_start("日本語", 5) == "…本語");
}

TEST_CASE("a character is as wide as a terminal shows it, in any script") {
    CHECK(width_of("\u0e01\u0e34") == 1); // Thai, with a vowel above the letter
    CHECK(width_of("\u05d1\u05bc") == 1); // Hebrew, with a point
    CHECK(width_of("\u304b\u3099") == 2); // kana, with a combining voicing mark
    CHECK(width_of("\u0915\u093e") == 2); // Devanagari, with a vowel beside the letter
    CHECK(width_of("\u2705") == 2);       // an emoji among the dingbats
    CHECK(width_of("\U0001f700") == 1);   // an alchemical symbol among the emoji
}

TEST_CASE("a duration has three digits and rounds up into the next unit") {
    CHECK(duration(999) == "999 ns");
    CHECK(duration(1250) == "1.25 µs");
    CHECK(duration(9999) == "10.0 µs");
    CHECK(duration(999'600) == "1.00 ms");
    CHECK(duration(7'200'000'000'000) == "7200 s");
}

TEST_CASE("a half rounds up") {
    CHECK(duration(1125) == "1.13 µs");
    CHECK(duration(8965) == "8.97 µs");
    CHECK(duration(9995) == "10.0 µs");
    CHECK(duration(999'500) == "1.00 ms");
    CHECK(percent(1, 16) == "6.3%");
}

TEST_CASE("counts are grouped and nouns agree with them") {
    CHECK(grouped(999) == "999");
    CHECK(counted(1, "call") == "1 call");
    CHECK(counted(1'234'567, "process") == "1,234,567 processes");
    CHECK(percent(1, 0) == "0.0%");
}
