#include "remote/sampled_process.hpp"

#include "emitters/io/file_lock.hpp"
#include "runcore/record/clock.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <system_error>

namespace opscope::remote {
namespace {

using container::ChunkType;

int make_file() {
    const int file = memfd_create("opscope-samples", MFD_CLOEXEC);
    if (file < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot keep the samples");
    }
    return file;
}

ChunkFile::Notes first_notes(const Interpreter& interpreter) {
    const pid_t pid = interpreter.process().pid();
    return {{"format", "totals"},
            {"mode", "sample"},
            {"clock", "wall"},
            {"method", "remote"},
            {"language", std::string(interpreter.language()->name)},
            {"command", command_line_of(pid)},
            {"pid", std::to_string(pid)},
            {"start_time", std::to_string(read_system_clock(CLOCK_REALTIME))},
            {"rate", std::to_string(sampling_rate)},
            {"waits", "yes"},
            {"natives", "yes"}};
}

} // namespace

SampledProcess::SampledProcess(Interpreter& interpreter)
    : interpreter_(interpreter), sink_(make_file(), "memory", ""),
      file_(sink_, first_notes(interpreter)) {}

OwnedFd SampledProcess::open_profile() {
    return OwnedFd(reopen(sink_.regular_file(), O_RDONLY));
}

void SampledProcess::tick(CoreVisitor& visitor, const TickSchedule& schedule) {
    update_threads();
    for (auto each = threads_.begin(); each != threads_.end();) {
        LiveThread& thread = each->second;
        if (thread.is_listed && sample(thread, visitor, schedule)) {
            ++each;
            continue;
        }
        totals_[thread.number].set_stack({}, false);
        finished_.push_back(thread.number);
        each = threads_.erase(each);
    }
}

void SampledProcess::update_threads() try {
    const std::vector<VmThread> listed = interpreter_.threads();
    for (auto& [key, thread] : threads_) {
        thread.is_listed = false;
    }
    for (const VmThread& thread : listed) {
        if (const auto known = threads_.find({thread.state, thread.id}); known != threads_.end()) {
            known->second.is_listed = true;
        } else if (ThreadProbe probe(interpreter_, thread); probe.stat().core >= 0) {
            threads_.emplace(std::pair(thread.state, thread.id),
                             LiveThread{std::move(probe), take_number(thread.name),
                                        read_system_clock(CLOCK_MONOTONIC)});
        }
    }
} catch (const Unreadable&) { // A thread was being added or removed: the last list will do.
}

std::uint32_t SampledProcess::take_number(const std::string& name) {
    const Nanoseconds now = read_system_clock(CLOCK_MONOTONIC);
    if (finished_.size() >= threads_kept_apart) {
        const std::uint32_t number = finished_.back();
        finished_.pop_back();
        totals_[number].skip(now);
        file_.add(ChunkType::note, ThreadId{number}, "thread", "later threads");
        return number;
    }
    const auto number = static_cast<std::uint32_t>(totals_.size());
    totals_.emplace_back(file_, ThreadId{number}, now, [this](auto file) { add_source(file); });
    file_.add(ChunkType::note, ThreadId{number}, "thread", name);
    file_.add(ChunkType::note, ThreadId{number}, "thread_start",
              std::to_string(read_system_clock(CLOCK_REALTIME)));
    return number;
}

/// Returns false if the thread has ended. The time of a stack that is discarded goes to the next.
bool SampledProcess::sample(LiveThread& thread, CoreVisitor& visitor,
                            const TickSchedule& schedule) {
    using enum ThreadProbe::Outcome;
    constexpr int attempts = 4;
    const Nanoseconds now = read_system_clock(CLOCK_MONOTONIC);
    const ThreadProbe::Outcome outcome = thread.probe.look(visitor, attempts);
    const std::uint64_t discarded = thread.probe.take_discarded();
    discarded_ += outcome == gone ? 0 : discarded;
    SampledThread& totals = totals_[thread.number];
    if (outcome == read) {
        totals.set_stack(thread.probe.frames(), thread.probe.is_truncated());
    }
    if (outcome == read || outcome == unchanged) {
        // One stack cannot stand for a long gap, as when opscope itself was stopped.
        constexpr Nanoseconds longest_gap = 500'000'000;
        const Nanoseconds passed = now - std::exchange(thread.counted_until, now);
        if (passed > longest_gap) {
            totals.skip(now - longest_gap);
            warn_once("some time is missing: for over half a second, opscope was held up or could "
                      "not read a thread's stack");
        }
        totals.charge(
            schedule.weight(std::min(passed, longest_gap), std::exchange(thread.is_new, false)),
            thread.probe.stat().is_running(), now);
    }
    return outcome != gone;
}

void SampledProcess::add_source(std::string_view file) {
    if (const auto [name, is_new] = sources_.emplace(file); is_new && !file.empty()) {
        if (const std::string& text = interpreter_.source(*name); !text.empty()) {
            file_.add(ChunkType::source, ThreadId{}, file, text);
        }
    }
}

void SampledProcess::write_notes() {
    if (std::exchange(noted_discarded_, discarded_) != discarded_) {
        file_.add(ChunkType::note, ThreadId{}, "discarded_stacks", std::to_string(discarded_));
    }
    for (const std::string& text : interpreter_.blind_spots()) {
        warn_once(text);
    }
}

void SampledProcess::warn_once(const std::string& text) {
    if (warnings_.insert(text).second) {
        file_.add(ChunkType::note, ThreadId{}, "warning", text);
    }
}

} // namespace opscope::remote
