#include "profile/read/container/replay.hpp"
#include "tests/profile/chunks.hpp"
#include "tests/profile/figures.hpp"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

using namespace opscope;
using namespace opscope::test;
using container::ChunkHeader;
using container::ChunkType;
using doctest::Contains;

namespace {

/// A real file, which the recorder can map and a reader can open by name.
class File : public Sink {
public:
    explicit File(std::string_view bytes = {}) { File::write(bytes); }
    ~File() override { close(descriptor_); }

    void write(std::string_view bytes) override {
        REQUIRE(::write(descriptor_, bytes.data(), bytes.size()) == bytes.size());
    }
    int regular_file() override { return descriptor_; }
    std::vector<std::string> paths() const { return {"/dev/fd/" + std::to_string(descriptor_)}; }

private:
    int descriptor_ = memfd_create("profile", 0);
};

std::string as_pprof(std::string_view trace) {
    std::ostringstream text;
    profile::replay_as_pprof(File(trace).paths(), text);
    return text.str();
}

const std::string header("\x89OPSCOPE\1\0\0\0\0\0\0\0", sizeof(container::FileHeader));

std::string without_end_mark(std::string bytes) {
    return bytes.erase(bytes.size() - sizeof(ChunkHeader) - sizeof(std::uint64_t));
}

/// With more chunks at its start, and so with no checksum.
std::string with_chunks(const std::string& run, const std::string& chunks) {
    return without_end_mark(run).insert(header.size(), chunks) + chunk(ChunkType::end, "");
}

} // namespace

TEST_CASE("totals, a trace and pprof text of a random run all give its true figures") {
    for (unsigned seed = 0; seed < 40; ++seed) {
        CAPTURE(seed);
        const Recording totals = record<Totals>(seed);
        const auto expected = read(totals.bytes);
        for (const auto& bytes :
             {totals.bytes, record<TraceEmitter>(seed).bytes, record_pprof(seed).bytes}) {
            const auto profile = read(bytes);
            CHECK(truths_of(profile) == totals.truths);
            CHECK(calls_of(profile) == calls_of(expected));
            CHECK(sites_of(profile) == sites_of(expected));
            CHECK(profile.command == "vm 'a\nb'");
            CHECK(profile.complete);
            CHECK(profile.warnings.empty());
        }
    }
}

TEST_CASE("a trace becomes the very text that its run would have written") {
    for (unsigned seed = 0; seed < 20; ++seed) {
        CHECK(as_pprof(record<TraceEmitter>(seed).bytes) == record_pprof(seed).bytes);
    }
    CHECK(as_pprof(record<TraceEmitter>(1, 4000, 3).bytes) ==
          record_pprof(1, 4000).bytes + record_pprof(2, 4000).bytes + record_pprof(3, 4000).bytes);
    CHECK_THROWS_WITH(as_pprof(record<Totals>(1).bytes), Contains("only a binary trace"));
}

TEST_CASE_TEMPLATE("threads are summed, or read apart", Format, Totals, TraceEmitter) {
    const Recording run = record<Format>(5, 100, 2);
    const auto both = read(run.bytes);
    REQUIRE(both.threads.size() == 2);
    CHECK(both.total[Metric::time] ==
          both.threads[0].self[Metric::time] + both.threads[1].self[Metric::time]);
    CHECK(truths_of(read(run.bytes, {.thread = 1, .progress{}})) == run.truths);
    CHECK_THROWS_WITH(read(run.bytes, {.thread = 2, .progress{}}), "the profile has no thread 2");
}

TEST_CASE_TEMPLATE("a cut file gives what it holds, with a warning", Format, Totals, TraceEmitter) {
    const std::string whole = record<Format>(3, 60).bytes;
    std::uint64_t ops = 0;
    for (std::size_t size = header.size(); size < whole.size(); size += 1 + size / 200) {
        CAPTURE(size);
        const auto profile = read(whole.substr(0, size));
        CHECK(!profile.complete);
        CHECK(profile.warnings.size() == 1);
        CHECK(std::exchange(ops, profile.total[Metric::ops]) <= profile.total[Metric::ops]);
    }
    CHECK(ops > 0);
    CHECK_THROWS_WITH(read(whole.substr(0, 12)), "in: it is cut short inside its header");
}

TEST_CASE_TEMPLATE("a file that is still being written holds every event so far", Format, Totals,
                   TraceEmitter) {
    File file;
    ChunkFile chunks(file);
    Format emitter(chunks, {});
    const Truths truths = RandomRun(9, emitter).play(3000);
    const auto profile = profile::read(file.paths());
    CHECK(truths_of(profile) == truths);
    CHECK(!profile.complete);
    CHECK(warns(profile, "still going"));
}

TEST_CASE("runs in one file are merged, an unfinished one included") {
    const std::string run = record<Totals>(1).bytes;
    const std::string appended =
        run + without_end_mark(run) + std::string(4096, '\0') + record<TraceEmitter>(1).bytes;
    const auto profile = read(appended);
    CHECK(profile.runs == 3);
    CHECK(profile.total[Metric::time] == 3 * read(run).total[Metric::time]);
    CHECK(sites_of(profile).size() == sites_of(read(run)).size());
    CHECK(!profile.complete);

    const auto notes = profile::read_notes(File(appended).paths().front());
    REQUIRE(notes.size() == 3);
    CHECK(notes[2].at("run") == "r7");
    CHECK(profile::read_notes(File(record_pprof(1).bytes).paths().front()).empty());
}

TEST_CASE("unknown chunks and records are skipped, and an unknown version is refused") {
    const Recording run = record<Totals>(2);
    const std::string unknown = chunk(ChunkType{99}, "later") +
                                chunk(ChunkType::totals, std::string("c\0\0\0\10\0\0\0", 8));
    CHECK(truths_of(read(with_chunks(run.bytes, unknown))) == run.truths);
    const auto as_version = [&](char number) {
        return std::string(run.bytes).replace(8, 1, 1, number);
    };
    CHECK(truths_of(read(as_version(1))) == run.truths);
    CHECK(truths_of(read(as_version(2))) == run.truths);
    CHECK_THROWS_WITH(read(as_version(0)), Contains("format version 0"));
    CHECK_THROWS_WITH(read(as_version(3)),
                      Contains("version 3, and this opscope reads versions 1 to 2"));
}

TEST_CASE("notes give the header and the warnings") {
    const std::string notes =
        note_chunks({"clock=cpu", "pid=42", "thread=worker", "warning=first", "warning=second"});
    const auto profile = read(with_chunks(record<Totals>(2).bytes, notes));
    CHECK(profile.clock == "cpu");
    CHECK(profile.threads.at(0).pid == 42);
    CHECK(profile.threads.at(0).name == "worker");
    CHECK(profile.warnings == std::vector<std::string>{"first", "second"});
    CHECK(profile.files.at(0).source == "text\n");
}

TEST_CASE("a damaged trace is refused with the place and the cause") {
    const auto refuses = [](const std::string& events, const char* message) {
        CHECK_THROWS_WITH(read(header + chunk(ChunkType::trace, events)), Contains(message));
    };
    const std::string function = "\13\1\1\1f\1g\1h";
    refuses("\1", "in: byte 32: the file is damaged: a frame ends that never began");
    refuses("\2\1", "an op has no frame");
    refuses("\3\7\1", "has not been defined");
    refuses(function + function, "byte 41: the file is damaged: an id is defined twice");
    refuses("\13\1\1\77f", "does not fit its chunk");
    refuses("\143", "unknown tag 99");
    refuses(std::string(11, '\xff'), "a number is too long");
}

TEST_CASE("a container past a limit is refused") {
    const std::string trace = record<TraceEmitter>(1, 400, 3).bytes;
    CHECK_THROWS_WITH(read(trace, within({.chunk_bytes = 100})), Contains("limit of 100 bytes"));
    CHECK_THROWS_WITH(read(trace, within({.stack_depth = 2})), Contains("deeper than the limit"));
    CHECK_THROWS_WITH(read(trace, within({.sites = 5})), Contains("between 1 and 5"));
    CHECK_THROWS_WITH(read(trace, within({.traced_threads = 2})), Contains("limit of 2 threads"));
}

TEST_CASE_TEMPLATE("no flipped bit of a finished file changes a figure in silence", Format, Totals,
                   TraceEmitter) {
    const Recording run = record<Format>(4, 12);
    const auto expected = read(run.bytes);
    std::size_t refused = 0;
    for (std::size_t byte = 0; byte < run.bytes.size(); byte += 1 + byte / 2000) {
        std::string bytes = run.bytes;
        bytes[byte] = static_cast<char>(bytes[byte] ^ 1 << byte % 7);
        try {
            const auto profile = read(bytes);
            const bool is_same = truths_of(profile) == run.truths &&
                                 sites_of(profile) == sites_of(expected) &&
                                 calls_of(profile) == calls_of(expected);
            CHECK_MESSAGE((is_same || !profile.complete), "byte ", byte);
        } catch (const std::runtime_error& error) {
            refused += std::string_view(error.what()).find("checksum") != std::string::npos ? 1 : 0;
        }
    }
    CHECK(refused > 0);
}

TEST_CASE("the checksum of a mapped file holds though a thread counts on after the end") {
    File file;
    ChunkFile chunks(file);
    Totals emitter(chunks, {});
    RandomRun run(9, emitter);
    const Truths truths = run.play(300);
    chunks.finish();
    run.play(300);
    const auto profile = profile::read(file.paths());
    CHECK(truths_of(profile) == truths);
    CHECK(profile.complete);
}

TEST_CASE("random damage gives a refusal or a valid profile") {
    std::mt19937 random(1);
    int refused = 0;
    for (const auto& whole : {record<Totals>(4, 40).bytes, record<TraceEmitter>(4, 40).bytes,
                              record_pprof(4, 40).bytes}) {
        for (int round = 0; round < 500; ++round) {
            std::string bytes = whole;
            for (int hit = 0; hit < 3; ++hit) {
                bytes[random() % bytes.size()] = static_cast<char>(random());
            }
            try {
                read(bytes);
            } catch (const std::runtime_error& error) {
                CHECK(std::string_view(error.what()).starts_with("in: "));
                ++refused;
            }
        }
    }
    CHECK(refused > 0);
}
