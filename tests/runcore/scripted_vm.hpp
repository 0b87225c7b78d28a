// A recorder with an injected clock, over code whose ops are numbered by line.
#pragma once

#include "runcore/record/recorder.hpp"
#include "runcore/session/session.hpp"
#include "tests/runcore/scratch_profile.hpp"

#include <functional>

class ScriptedVm final : public opscope::Host {
public:
    static inline opscope::Nanoseconds now = 0;
    /// Ops from this line on are calls.
    static constexpr std::uint32_t first_call = 50;

    explicit ScriptedVm(const std::string& options)
        : session(opscope::Settings::resolve(options + ",quiet,output=" + file.path), "vm",
                  opscope::Clock([] { return now; })),
          recorder(session.open_thread(*this, "main")) {
        recorder.poll();
    }

    /// It is slow, and none of that may show.
    void describe(opscope::Pc pc, opscope::SiteInfo& site) override {
        now += 1'000'000;
        site.line = site.offset =
            static_cast<std::uint32_t>(static_cast<const char*>(pc) - code.data());
        site.op = site.line < first_call ? "work" : "call";
        site.kind = site.line < first_call ? opscope::OpKind::plain : opscope::OpKind::call;
    }

    void rebuild_frames(opscope::Pc sampled) override { on_rebuild_frames(sampled); }

    opscope::Function& function(const std::string& name) {
        return recorder.function({name, "a.vm", 1});
    }

    void enter(const std::string& name) { recorder.push(recorder.depth() + 1, function(name)); }

    void op(std::uint32_t line, opscope::Nanoseconds time) {
        recorder.step(&code.at(line));
        now += time;
    }

    /// Starts a runloop as if that many lay beneath it on the C stack.
    std::size_t begin(std::size_t beneath) { return recorder.begin_level(&code.back() - beneath); }

    opscope::profile::Profile finish() {
        session.finish();
        return file.read();
    }

    std::function<void(opscope::Pc)> on_rebuild_frames = [](opscope::Pc) {};
    std::array<char, 4096> code{};
    ScratchFile file;
    opscope::Session session;
    opscope::Recorder& recorder;
};

inline constexpr std::array timed_formats{"format=totals,mode=timed", "format=trace",
                                          "format=pprof"};
