#include "runcore/output.hpp"

#include "emitters/none.hpp"
#include "emitters/pprof.hpp"
#include "emitters/totals.hpp"
#include "emitters/trace.hpp"
#include "runcore/parrots_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace opscope {
namespace {

using container::ChunkType;

std::string read_command_line() {
    std::string line;
    if (std::FILE* file = std::fopen("/proc/self/cmdline", "re")) {
        for (int letter = 0; (letter = std::getc(file)) != EOF;) {
            line += letter == '\0' ? ' ' : static_cast<char>(letter);
        }
        std::fclose(file);
    }
    return line.substr(0, line.find_last_not_of(' ') + 1);
}

} // namespace

Output::Output(const Settings& settings, const Destination& destination,
               std::unique_ptr<FileSink> sink)
    : settings_(settings), destination_(destination), command_(read_command_line()) {
    if (settings.owner == OutputOwner::parrots_profiler) {
        command_ = marked_as_profiling(command_);
    }
    if (sink) {
        sinks_.push_back(std::move(sink));
    }
    if (settings.format != Format::totals && settings.format != Format::trace) {
        return;
    }
    container_ = std::make_unique<ChunkFile>(*sinks_.front());
    note("format", name_of(settings.format));
    note("mode", name_of(settings.mode));
    note("clock", name_of(settings.clock));
    note("command", command_);
    note("pid", std::to_string(getpid()));
    note("start_time", std::to_string(std::chrono::system_clock::now().time_since_epoch() /
                                      std::chrono::nanoseconds(1)));
    note("run", settings.run);
    note("rate", takes_samples(settings.mode) ? std::to_string(settings.rate) : "");
    note("annotations", settings.annotations ? "1" : "");
    note("canonical", settings.canonical ? "1" : "");
}

void Output::note(std::string_view key, std::string_view value) {
    if (container_ && !value.empty()) {
        container_->add(ChunkType::note, ThreadId{}, key, value);
    }
}

void Output::add_source(std::string_view file, const Sources& sources) {
    if (!container_ || !settings_.sources || !sources_.emplace(file).second) {
        return;
    }
    if (const std::string text = sources.text_of(file); !text.empty()) {
        container_->add(ChunkType::source, ThreadId{}, file, text);
    }
}

std::unique_ptr<Emitter> Output::add_thread(std::string_view name) {
    const auto number = static_cast<std::uint32_t>(threads_.size());
    std::unique_ptr<Emitter> emitter;
    switch (settings_.format) {
    case Format::none:
        emitter = std::make_unique<NoneEmitter>();
        break;
    case Format::totals:
        emitter = std::make_unique<Totals>(*container_, ThreadId{number});
        break;
    case Format::trace:
        emitter = std::make_unique<TraceEmitter>(*container_, ThreadId{number});
        break;
    case Format::pprof:
        if (number > 0) { // The text has no threads, so each is a stream of its own.
            sinks_.push_back(destination_.open_for_thread(number));
        }
        emitter = std::make_unique<PprofEmitter>(
            *sinks_.back(), PprofOptions{command_, settings_.annotations, settings_.canonical});
        emitter->flush();
        break;
    }
    threads_.push_back(emitter.get());
    rename_thread(*emitter, name);
    return emitter;
}

void Output::rename_thread(const Emitter& emitter, std::string_view name) {
    const auto found = std::ranges::find(threads_, &emitter);
    if (container_ && found != threads_.end()) {
        container_->add(ChunkType::note, static_cast<ThreadId>(found - threads_.begin()), "thread",
                        name);
    }
}

bool Output::finish() {
    if (container_) {
        container_->finish();
    }
    const bool whole = std::ranges::none_of(sinks_, &FileSink::failed);
    if (whole && settings_.format == Format::pprof && !settings_.quiet) {
        tell_user("\nPROFILING RUNCORE: wrote profile to " + sinks_.front()->name() +
                  "\nUse pprof2cg to generate Callgrind-compatible output from this file.\n");
    }
    return whole;
}

void Output::before_fork() {
    if (container_) {
        container_->mutex().lock();
    }
}

void Output::after_fork(bool in_child) {
    if (container_) {
        if (in_child) {
            container_->disown();
        }
        container_->mutex().unlock();
    }
    if (in_child) {
        std::ranges::for_each(sinks_, &FileSink::close);
    }
}

} // namespace opscope
