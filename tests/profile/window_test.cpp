#include "profile/window/window.hpp"
#include "tests/profile/chunks.hpp"
#include "tests/profile/figures.hpp"

#include <doctest/doctest.h>

namespace opscope::test {
namespace {

profile::Snapshot snapshot_of(std::string_view bytes) {
    profile::Input input = profile::open_memory(bytes);
    return profile::Snapshot::read(input);
}

TEST_CASE("a window holds what a random run did after its first snapshot") {
    for (unsigned seed = 0; seed < 20; ++seed) {
        CAPTURE(seed);
        const Recording start = record<Totals>(seed, 100);
        const Recording whole = record<Totals>(seed, 400);
        Truths expected = whole.truths;
        for (const auto& [name, before] : start.truths) {
            Truth& rest = expected[name];
            rest = {rest.calls - before.calls, rest.ops - before.ops, rest.self_ns - before.self_ns,
                    rest.inclusive_ns - before.inclusive_ns};
        }
        const auto after = snapshot_of(whole.bytes);
        CHECK(truths_of(read(window({}, after, 0, 1).bytes())) == whole.truths);

        Truths found = truths_of(read(window(snapshot_of(start.bytes), after, 0, 1).bytes()));
        for (const auto& each : expected) {
            CHECK(found[each.first] == each.second);
        }
    }
}

TEST_CASE("a snapshot and a profile refuse a damaged record alike, with its place") {
    using totals::Kind;
    using totals::RecordHeader;
    const std::string unknown = string_of(RecordHeader{Kind{99}, 8});
    const std::map<std::string, std::string> causes{
        {string_of(RecordHeader{Kind::pair, 0}), "a record does not fit its chunk"},
        {string_of(RecordHeader{Kind::pair, 64}), "a record does not fit its chunk"},
        {string_of(RecordHeader{Kind{99}, 12}) + "four", "a record does not fit its chunk"},
        {string_of(RecordHeader{Kind::site, 8}), "a record is too short for its kind"},
        {string_of(totals::TextRecord{{Kind::text, 16}, 1}), "a text is longer than its record"},
        {string_of(totals::StepRecord{{Kind::step, 24}, 0, 0, 0, 0, 0}), "a step has no count"},
    };
    for (const auto& each : causes) {
        const std::string bytes = string_of(container::FileHeader{}) +
                                  chunk(container::ChunkType::totals, unknown + each.first);
        const std::string message = "byte 40: the file is damaged: " + each.second;
        CHECK_THROWS_WITH(read(bytes), doctest::Contains(message.c_str()));
        CHECK_THROWS_WITH(snapshot_of(bytes), doctest::Contains(message.c_str()));
    }
}

TEST_CASE("a node that comes before its parent is still refused after a window is cut") {
    profile::Snapshot damaged;
    auto& nodes = damaged.threads[0].records.nodes;
    nodes.resize(2);
    nodes[0].record.calls = 1;
    nodes[0].record.parent = 2;
    CHECK_THROWS_WITH(read(window({}, damaged, 0, 1).bytes()),
                      doctest::Contains("has not been defined"));
}

} // namespace
} // namespace opscope::test
