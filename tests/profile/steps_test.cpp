#include "emitters/totals_records.hpp"
#include "profile/method.hpp"
#include "tests/profile/chunks.hpp"
#include "tests/profile/figures.hpp"

#include <doctest/doctest.h>

using namespace opscope;
using namespace opscope::test;
using container::ChunkType;
using doctest::Contains;
using profile::Forms;
using totals::StepRecord;

namespace {

enum Text : std::uint8_t { name = 1, file, load, add, store, add_int, add_float };
enum SiteNumber : std::uint8_t { load_site = 1, add_site, store_site };

template <class Record>
std::string stored(Record record, std::string tail = {}) {
    tail.resize(container::aligned(tail.size()));
    record.header = {Record::kind, static_cast<std::uint32_t>(sizeof record + tail.size())};
    return string_of(record) + tail;
}

struct Step {
    std::uint64_t count = 1;
    std::uint32_t after = 0;
    std::vector<std::uint32_t> sites{};
    std::uint32_t dispatched = 0;
    std::uint32_t form = 0;
    std::uint16_t is_retry = 0;
};

std::string steps(std::initializer_list<Step> all) {
    std::string records;
    totals::StepCountsRecord counts{};
    std::ranges::transform(all, counts.counts.begin(), &Step::count);
    for (const Step& step : all) {
        std::string tail;
        for (const std::uint32_t site : step.sites) {
            tail += string_of(site);
        }
        const auto sites = static_cast<std::uint16_t>(step.sites.size());
        records += stored(
            StepRecord{{}, step.after, step.dispatched, step.form, step.is_retry, sites}, tail);
    }
    return stored(counts) + records;
}

/// A run of one function with three sites, which count nothing in their own records.
std::string run(const std::string& records, std::initializer_list<std::string> notes = {}) {
    std::string defined;
    for (const std::string text : {"f", "f.py", "LOAD", "ADD", "STORE", "ADD_INT", "ADD_FLOAT"}) {
        defined += stored(totals::TextRecord{{}, text.size()}, text);
    }
    defined += stored(totals::FunctionRecord{{}, {}, name, file, 1, 0});
    for (const std::uint32_t op : {load, add, store}) {
        totals::SiteRecord site{};
        site.function = 1;
        site.op = site.offset = op;
        defined += stored(site);
    }
    return string_of(container::FileHeader{}) + note_chunks({"mode=count"}) + note_chunks(notes) +
           chunk(ChunkType::totals, defined + records) + chunk(ChunkType::end, "");
}

/// Ten rounds of LOAD, ADD and STORE. ADD_INT runs the STORE too, with no dispatch.
const std::string loop = steps({
    {.count = 1, .sites = {load_site}, .dispatched = load_site},
    {.count = 9, .after = store_site, .sites = {load_site}, .dispatched = load_site},
    {.count = 3, .after = load_site, .sites = {add_site}, .dispatched = add_site},
    {.count = 2, .after = load_site, .dispatched = add_site, .is_retry = 1},
    {.count = 3, .after = add_site, .sites = {store_site}, .dispatched = store_site},
    {7, load_site, {add_site, store_site}, add_site, add_int},
    {0, store_site, {add_site}, add_site, add_float},
});

std::map<std::string, std::uint64_t> pairs_of(const profile::Profile& profile) {
    std::map<std::string, std::uint64_t> pairs;
    for (const auto& pair : profile.pairs) {
        pairs[profile.ops[pair.first] + " " + profile.ops[pair.second]] += pair.count;
    }
    return pairs;
}

} // namespace

TEST_CASE("steps give the counts of sites, functions, threads and pairs") {
    const auto profile = read(run(loop));
    for (const auto& site : profile.sites) {
        CHECK(site.self[Metric::ops] == 10);
    }
    CHECK(profile.total[Metric::ops] == 30);
    CHECK(profile.functions.at(0).self[Metric::ops] == 30);
    CHECK(profile.threads.at(0).self[Metric::ops] == 30);
    CHECK(pairs_of(profile) == std::map<std::string, std::uint64_t>{
                                   {"LOAD ADD", 10}, {"ADD STORE", 10}, {"STORE LOAD", 9}});
}

TEST_CASE("steps say exactly which pairs were neighbours in the code") {
    const auto profile = read(run(loop));
    REQUIRE(profile.pairs.size() == 3);
    for (const auto& pair : profile.pairs) {
        CHECK(pair.adjacent == (profile.ops[pair.first] == "STORE" ? 0 : 10));
        CHECK(pair.precision == profile::Precision::counted);
    }
}

TEST_CASE("steps give the forms that ran at a site, and its retries") {
    const auto profile = read(run(loop));
    CHECK(profile.has_forms);
    CHECK(profile.sites.at(1).forms == Forms{{"ADD_INT", 7}});
    CHECK(profile.sites.at(1).retries == 2);
    CHECK(profile.sites.at(2).forms.empty());
    CHECK(profile.ops == std::vector<std::string>{"LOAD", "ADD", "STORE"});
}

TEST_CASE("steps without a form show that none ran only on a VM that has forms") {
    const std::string plain = steps({{.sites = {load_site}}});
    CHECK(read(run(plain, {"language=python", "method=wrapper"})).has_forms);
    CHECK(!read(run(plain, {"language=lua", "method=wrapper"})).has_forms);
    CHECK(!read(run("", {"language=python", "method=hook"})).has_forms);
}

TEST_CASE("a merge sums forms and retries, and drops them with the op counts") {
    const std::string floats = run(steps({{5, 0, {add_site}, add_site, add_float}}));
    const auto profile = read(run("") + run(loop) + floats + run(loop));
    CHECK(profile.has_forms);
    CHECK(profile.sites.at(1).forms == Forms{{"ADD_FLOAT", 5}, {"ADD_INT", 14}});
    CHECK(profile.sites.at(1).retries == 4);
    CHECK(read(run(loop) + run("", {"mode=sample"})).has_forms);
    CHECK(read(run(loop) + run("", {"mode=timed"})).has_forms);

    const auto times = read(run(loop, {"mode=mixed"}) + run("", {"mode=sample"}));
    CHECK(!times.has_forms);
    CHECK(times.sites.at(1).forms.empty());
    CHECK(times.sites.at(1).retries == 0);
}

TEST_CASE("a damaged step is refused with the cause") {
    const auto refuses = [](const std::string& records, const char* message) {
        CHECK_THROWS_WITH(read(run(records)), Contains(message));
    };
    for (const Step& step : {Step{.sites = {4}}, Step{.count = 0, .sites = {0}}, Step{.after = 4},
                             Step{.dispatched = 4}, Step{.dispatched = 1, .form = 8}}) {
        refuses(steps({step}), "has not been defined");
    }
    refuses(steps({{.form = add_int}}), "a step has a form or a retry, but no site");
    refuses(steps({{.is_retry = 1}}), "a step has a form or a retry, but no site");
    refuses(steps({}) + stored(StepRecord{{}, 1, 0, 0, 0, 1}), "too short for its kind");
    refuses(stored(StepRecord{}), "a step has no count");
    refuses(steps({{.count = UINT64_MAX, .dispatched = 1, .is_retry = 1}}), "impossibly large");
    refuses(steps({{.count = profile::largest_figure, .sites = {1, 2}}}), "impossibly large");
}

TEST_CASE("a run's method is the one that it notes, or else that of its language") {
    const auto method = [](const std::string& bytes) {
        return std::string(method_of(read(bytes)));
    };
    CHECK(method(run("", {"language=python", "method=wrapper"})) == "wrapper");
    CHECK(method(run("", {"language=python", "method=none"})).empty());
    CHECK(method(run("", {"language=python"})) == "hook");
    CHECK(method(run("", {"language=perl"})) == "wrapper");
    CHECK(method(run("", {"language=stackvm"})) == "wrapper");
    CHECK(method(run("")).empty());

    const std::string hooked = run("", {"language=python"});
    const std::string wrapped = run("", {"language=lua", "method=wrapper"});
    CHECK(method(hooked + wrapped) == "hook");
    CHECK(method(wrapped + hooked) == "hook");
    CHECK(read(wrapped + hooked + wrapped).methods.size() == 2);
    CHECK(method(run("", {"mode=sample", "method=none"}) + hooked) == "hook");
}
