#include "runcore/session/output.hpp"

#include "emitters/none.hpp"
#include "emitters/pprof.hpp"
#include "emitters/totals.hpp"
#include "emitters/trace.hpp"
#include "runcore/record/clock.hpp"
#include "runcore/session/parrots_file.hpp"

#include <unistd.h>

#include <algorithm>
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

constexpr std::size_t large_pprof_text = 50'000'000;

void suggest_totals() {
    if (static std::atomic_flag has_told; !has_told.test_and_set()) {
        tell_user("opscope: the profile has passed 50 MB, since by default it is pprof text, with "
                  "a line for each op. For totals, which stay small, give the option "
                  "format=totals or set OPSCOPE_FORMAT=totals.\n");
    }
}

} // namespace

Output::Output(const Settings& settings, const Destination& destination,
               std::unique_ptr<FileSink> sink, const Notes& notes)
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
    ChunkFile::Notes first_notes{
        {"format", std::string(name_of(settings.format))},
        {"mode", std::string(name_of(settings.mode))},
        {"clock", std::string(name_of(settings.clock))},
        {"run", settings.run},
        {"command", command_},
        {"pid", std::to_string(getpid())},
        {"parent", std::to_string(getppid())},
        {"start_time", std::to_string(read_system_clock(CLOCK_REALTIME))},
        {"rate", takes_samples(settings.mode) ? std::to_string(settings.rate) : ""},
        {"waits", takes_samples(settings.mode) && settings.clock == ClockKind::wall ? "yes" : ""},
        {"annotations", settings.annotations ? "1" : ""},
        {"canonical", settings.canonical ? "1" : ""}};
    first_notes.insert(first_notes.end(), notes.begin(), notes.end());
    std::erase_if(first_notes, [](const auto& note) { return note.second.empty(); });
    container_ = std::make_unique<ChunkFile>(*sinks_.front(), first_notes);
}

/// pprof text has no notes, but Parrot's reader skips comments, and ours reads these.
void Output::comment(std::string_view kind, std::string_view text) {
    if (settings_.format != Format::pprof || threads_.empty()) {
        return;
    }
    std::array<char, 1024> line{};
    const int size = std::snprintf(line.data(), line.size(), "# opscope %.*s: %.*s",
                                   static_cast<int>(kind.size()), kind.data(),
                                   static_cast<int>(text.size()), text.data());
    char* end = line.data() + std::min<std::size_t>(size, line.size() - 1);
    std::replace(line.data(), end, '\n', ' ');
    *end++ = '\n';
    sinks_.front()->write({line.data(), end});
}

void Output::warn(std::string_view text) {
    note("warning", text);
    if (threads_.empty()) {
        early_warnings_.emplace_back(text);
    }
    comment("warning", text);
}

void Output::set_ending(container::Ending ending) {
    if (container_) {
        container_->status().set_ending(ending);
    }
}

void Output::note_elapsed() {
    if (container_) {
        container_->status().note_elapsed();
    }
}

void Output::set_loss(container::Loss loss) {
    if (container_) {
        container_->status().set_loss(loss);
    }
    comment("incomplete", container::words_for(loss));
}

void Output::note_lost_child(int error) {
    if (container_) {
        container_->status().count_lost_child(error);
    }
    comment("incomplete", "a forked worker was lost, unable to create a profile beside this one");
}

void Output::note(std::string_view key, std::string_view value) {
    if (container_ && !value.empty()) {
        container_->add(ChunkType::note, ThreadId{}, key, value);
    }
}

void Output::add_source(std::string_view file, const SourceStore& sources) {
    if (!container_ || !settings_.sources || !sources_.emplace(file).second) {
        return;
    }
    if (const std::string text = sources.text_of(file); !text.empty()) {
        container_->add(ChunkType::source, ThreadId{}, file, text);
    }
}

void Output::renew_source(std::string_view file, const SourceStore& sources) {
    if (sources_.contains(file)) {
        container_->add(ChunkType::source, ThreadId{}, file, sources.text_of(file));
    }
}

ThreadOutput Output::add_thread(std::string_view name) {
    const auto number = static_cast<std::uint32_t>(threads_.size());
    std::unique_ptr<Emitter> emitter;
    Totals* totals = nullptr;
    switch (settings_.format) {
    case Format::none:
        emitter = std::make_unique<NoneEmitter>();
        break;
    case Format::totals:
        totals = new Totals(*container_, ThreadId{number});
        emitter.reset(totals);
        break;
    case Format::trace:
        emitter = std::make_unique<TraceEmitter>(*container_, ThreadId{number});
        break;
    case Format::pprof:
        if (number > 0) { // The text has no threads, so each is a stream of its own.
            sinks_.push_back(destination_.open_for_thread(number));
        }
        if (settings_.is_pprof_by_default) {
            sinks_.back()->when_larger_than(large_pprof_text, suggest_totals);
        }
        emitter = std::make_unique<PprofEmitter>(
            *sinks_.back(), PprofOptions{command_, settings_.annotations, settings_.canonical});
        emitter->flush();
        break;
    }
    threads_.push_back(emitter.get());
    rename_thread(*emitter, name);
    if (container_) {
        container_->add(ChunkType::note, ThreadId{number}, "thread_start",
                        std::to_string(read_system_clock(CLOCK_REALTIME)));
    }
    for (const std::string& text : std::exchange(early_warnings_, {})) {
        comment("warning", text);
    }
    return {std::move(emitter), totals};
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
    if (in_child && !sinks_.empty()) {
        // A child that cannot have a file keeps its parent's text open, to say so there.
        const bool may_be_lost = !container_ && !destination_.can_create_files();
        std::for_each(sinks_.begin() + (may_be_lost ? 1 : 0), sinks_.end(),
                      std::mem_fn(&FileSink::close));
    }
}

} // namespace opscope
