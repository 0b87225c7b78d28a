// Seeded random runs, and the files that the real emitters write for them.
#pragma once

#include "emitters/pprof.hpp"
#include "emitters/totals.hpp"
#include "emitters/trace.hpp"
#include "lineinfo/catalog.hpp"

#include <map>
#include <random>

namespace opscope::test {

struct MemorySink : Sink {
    void write(std::string_view more) override { bytes += more; }
    std::string bytes;
};

/// Figures worked out directly, with none of the code under test.
struct Truth {
    std::uint64_t calls = 0;
    std::uint64_t ops = 0;
    std::uint64_t self_ns = 0;
    std::uint64_t inclusive_ns = 0;

    bool operator==(const Truth&) const = default;
};

using Truths = std::map<std::string, Truth>;

/// Calls, returns, unwinds and runloop ends among functions with awkward names.
class RandomRun {
public:
    RandomRun(unsigned seed, Emitter& emitter) : random_(seed), emitter_(emitter) {}

    Truths play(int steps) {
        for (int step = 0; step < steps; ++step) {
            const unsigned choice = below(20);
            if (frames_.empty() || choice < 4) {
                call();
            } else if (choice < 7) {
                leave(choice == 4 ? 1 + below(4) : 1);
            } else if (choice == 7) {
                emitter_.end_runloop();
            } else {
                op();
            }
        }
        emitter_.end_runloop();
        emitter_.flush();
        return truths_;
    }

private:
    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

    void call() {
        // pprof text shows a frame only through the ops in it or above it.
        for (unsigned frames = 1 + below(5) / 4; frames > 0; --frames) {
            static const std::vector<std::string> names{"main",
                                                        "two\nlines",
                                                        "cut}x}here",
                                                        "ends}x",
                                                        "{x{file:",
                                                        "a;b",
                                                        "back\\x41slash",
                                                        "na\xefve",
                                                        "\x1b[31m",
                                                        " spaced ",
                                                        std::string("n\0l", 3),
                                                        "OP:{x{line:1}x}",
                                                        std::string(300, 'n')};
            const std::string& name = names[below(names.size())];
            Function& function = catalog_.function({name, name.size() % 2 == 0 ? "a.x" : "b\r.x"});
            if (function.prepared == nullptr) {
                emitter_.define(function);
            }
            emitter_.enter(function, frames_.empty() ? nullptr : frames_.back(), Entry::start);
            frames_.push_back(&function.entry);
            ++truths_[name].calls;
        }
        op();
    }

    void leave(std::size_t frames) {
        for (frames = std::min(frames, frames_.size()); frames > 0; --frames) {
            frames_.pop_back();
            emitter_.leave();
        }
    }

    void op() {
        constexpr std::array<std::string_view, 7> ops{
            "add", "noop", "entersub", "odd}x}\n", "x", "a_name_of_17_byte", "b_name_of_17_byte"};
        Function& function = *frames_.back()->function;
        SiteInfo info{.line = below(6), .op = ops.at(below(ops.size()))};
        if (below(4) == 0) {
            info.annotations = {{"file", "high}x}\n.hll"}, {"line", std::to_string(below(2))}};
        }
        Site& site = catalog_.site(function, info);
        if (site.prepared == nullptr) {
            emitter_.define(site);
        }
        const Nanoseconds time = 1 + (below(50) == 0 ? std::uint64_t{random_()} * 8 : below(2000));
        emitter_.op(site, time);
        frames_.back() = &site;
        ++truths_[std::string(function.name)].ops;
        truths_[std::string(function.name)].self_ns += time;
        for (auto& [name, truth] : truths_) {
            const auto runs = [&name = name](const Site* at) { return at->function->name == name; };
            truth.inclusive_ns += std::ranges::any_of(frames_, runs) ? time : 0;
        }
    }

    std::mt19937 random_;
    Emitter& emitter_;
    Catalog catalog_;
    std::vector<const Site*> frames_; ///< Each frame's current site.
    Truths truths_;
};

struct Recording {
    std::string bytes;
    Truths truths;
};

inline Recording record_pprof(unsigned seed, int steps = 400) {
    MemorySink sink;
    PprofEmitter emitter(sink, {.command = "vm 'a\nb'", .annotations = true});
    Truths truths = RandomRun(seed, emitter).play(steps);
    return {sink.bytes, truths};
}

/// Thread N plays `seed` + N. The truths are the last thread's.
template <class Format>
Recording record(unsigned seed, int steps = 400, unsigned threads = 1) {
    MemorySink sink;
    ChunkFile file(sink);
    const std::map<std::string, std::string> notes{
        {"mode", "timed"}, {"command", "vm 'a\nb'"}, {"annotations", "1"}, {"run", "r7"}};
    for (const auto& [key, value] : notes) {
        file.add(container::ChunkType::note, {}, key, value);
    }
    file.add(container::ChunkType::source, {}, "a.x", "text\n");
    Truths truths;
    for (unsigned thread = 0; thread < threads; ++thread) {
        Format emitter(file, ThreadId{thread});
        truths = RandomRun(seed + thread, emitter).play(steps);
    }
    file.finish();
    return {sink.bytes, truths};
}

} // namespace opscope::test
