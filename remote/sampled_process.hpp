// Samples the threads of one process from outside, into a profile in memory.
#pragma once

#include "emitters/io/file_sink.hpp"
#include "remote/sampled_thread.hpp"
#include "remote/thread_probe.hpp"
#include "runcore/sample/tick_schedule.hpp"

#include <deque>

namespace opscope::remote {

inline constexpr std::uint32_t sampling_rate = 1000;

class SampledProcess {
public:
    /// `interpreter` must outlive it.
    explicit SampledProcess(Interpreter& interpreter);

    /// Its profile, which can be read as a recorder's can: while it grows, and afterwards.
    [[nodiscard]] OwnedFd open_profile();

    /// Takes one sample of each thread.
    void tick(CoreVisitor& visitor, const TickSchedule& schedule);
    /// Brings the profile's notes up to date.
    void write_notes();

private:
    /// This many finished threads are kept apart, as in a recorder.
    static constexpr std::size_t threads_kept_apart = 64;

    struct LiveThread {
        ThreadProbe probe;
        std::uint32_t number;
        Nanoseconds counted_until;
        bool is_new = true;
        bool is_listed = true; ///< The VM named it when it was last asked for its threads.
    };

    void update_threads();
    std::uint32_t take_number(const std::string& name);
    bool sample(LiveThread& thread, CoreVisitor& visitor, const TickSchedule& schedule);
    void add_source(std::string_view file);
    void warn_once(const std::string& text);

    Interpreter& interpreter_;
    FileSink sink_;
    ChunkFile file_;
    std::deque<SampledThread> totals_;    ///< By the thread's number in the profile.
    std::vector<std::uint32_t> finished_; ///< The numbers of threads that have ended.
    std::map<std::pair<const void*, pid_t>, LiveThread> threads_;
    std::set<std::string, std::less<>> sources_;
    std::set<std::string> warnings_;
    std::uint64_t discarded_ = 0;
    std::uint64_t noted_discarded_ = 0;
};

} // namespace opscope::remote
