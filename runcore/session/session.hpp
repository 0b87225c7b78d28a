// What the threads of one profiled process share: settings, profile, sampler and regions.
#pragma once

#include "runcore/record/clock.hpp"
#include "runcore/record/policy.hpp"
#include "runcore/sample/sampler.hpp"
#include "runcore/session/attach_point.hpp"
#include "runcore/session/process_profile.hpp"
#include "runcore/session/regions.hpp"

namespace opscope {

class RecordedThread;
class Recorder;

/// A thread's first exception allocates the runtime's state for it, and aborts if that fails. This
/// does it early, for a thread that will use `Session::guard`. `open_thread` calls it.
void prepare_to_throw();

inline Plan plan_of(const Settings& settings) {
    return {policy_of(settings.mode), settings.format != Format::totals};
}

/// Any thread may call it. If it is still open when the process calls `exit`, it is finished then.
class Session {
public:
    /// This many finished threads are kept apart; after that a new thread takes over an old one.
    static constexpr std::size_t threads_kept_apart = 64;

    /// Opens the output, or throws with a message for the user. A host whose VM does not poll
    /// while recording is off passes a `handler`. The default one only calls `set_attached`.
    Session(const Settings& settings, std::string_view language, std::optional<Clock> clock = {},
            AttachHandler handler = nullptr);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    const Settings& settings() const { return settings_; }
    const std::string& language() const { return language_; }
    /// What its recorders do while recording is on.
    Plan plan() const { return plan_of(settings_); }

    /// The recorder lives as long as the session, and is the caller's until `close_thread`.
    /// `owner` is the thread that it records, whose CPU clock the sampler reads.
    Recorder& open_thread(Host& host, std::string_view name, pthread_t owner = pthread_self());
    void close_thread(Recorder& recorder);
    /// The calling thread carries on with a recorder that another thread has been using.
    void adopt_thread(Recorder& recorder);

    /// `Recorder::forget`, for a thread that has no recorder or has told its own.
    void forget(Pc begin, std::size_t size, const Recorder* told = nullptr);

    /// See `Regions`. Each thread follows at its next `poll`.
    void set_recording(bool on);
    Region begin_region();
    void end_region(Region region);
    bool recording() const { return recording_; }
    std::size_t open_regions();

    /// While it is attached, recording is on whatever the regions say.
    void set_attached(bool is_attached);
    bool is_attached() const { return is_attached_; }
    /// Whether `opscope attach` may start the recording.
    bool awaits_attach() const { return attach_point_.takes_requests(); }
    bool writes_to_file() const { return profile_.writes_to_file(); }

    /// The absolute path of this process's profile; empty if that is no file.
    std::string file();
    /// A region has come with `options`. If they would change anything, the user is told that they
    /// come too late.
    void check_later_options(std::string_view options);

    /// Between these the process has no thread of ours. The time goes to the next sample.
    void suspend_own_threads();
    void resume_own_threads();

    /// See `ProcessProfile` and `SourceStore`.
    void note(std::string_view key, std::string_view value);
    void warn(std::string_view text);
    void keep_source(std::string_view file, std::string_view text);
    void keep_lines(std::string_view file, const SourceStore::Lines& lines, bool replace);
    std::string name_source(std::string_view origin, std::string_view text);
    std::string source_text(std::string_view file);

    /// Runs `work`, which the VM has called us for. If an allocation fails, recording ends for good
    /// and says so. Returns false if the work was cut short, or was skipped because an earlier one
    /// had been: what it was changing must then never be used again.
    template <class Work>
    [[gnu::always_inline]] bool guard(Work work) {
        try {
            if (!is_out_of_memory_) [[likely]] {
                work();
                return true;
            }
        } catch (const std::bad_alloc&) {
            give_up_for_lack_of_memory();
        }
        return false;
    }
    [[gnu::cold]] void give_up_for_lack_of_memory();
    bool is_out_of_memory() const { return is_out_of_memory_; }

    /// Ends the calling thread's recording and the profile. Returns whether all was written.
    bool finish();

    // For its threads and their recorders.

    /// How many forks lie between the opening of the session and this process.
    std::uint32_t forks() const { return forks_; }
    /// Makes `output` if it is empty. False if the process records nothing.
    bool prepare_output(ThreadOutput& output, std::string_view name, bool is_renamed);
    void start_sampling(Recorder& recorder, const totals::LongOp* long_op, pthread_t owner);
    void stop_sampling(Recorder& recorder);
    void show_recorded(Recorder& recorder, bool is_recorded);
    void add_source(std::string_view file);
    std::optional<Mailbox::Ranges> take_freed(Mailbox& mailbox);

    // For `ProcessHooks`.

    void prepare_for_exec();
    void set_ending(container::Ending ending) { profile_.set_ending(ending); }
    void mark_terminated(pid_t child) const { profile_.mark_terminated(child); }
    void before_fork();
    void after_fork(bool in_child);

private:
    struct Slot {
        std::unique_ptr<RecordedThread> thread;
        bool is_open = false;
    };

    template <class Visit>
    void for_each_thread_of_caller(Visit visit);
    void give_up_sampling(const std::exception& error);

    // With the mutex held.
    Slot& slot_of(const Recorder& recorder);
    void tell_threads();

    Settings settings_;
    std::string language_;
    Clock clock_;
    std::atomic<bool> recording_;
    std::atomic<bool> is_attached_{false};
    std::atomic<bool> is_out_of_memory_{false};
    std::atomic<std::size_t> open_threads_{0};
    std::atomic<std::uint32_t> forks_{0};

    std::mutex mutex_;
    Regions regions_;
    ProcessProfile profile_;
    std::vector<Slot> slots_;
    std::set<std::string, std::less<>> later_options_;
    // Their threads may wait for the mutex, so it must not be held to start or end them.
    Sampler sampler_;
    AttachPoint attach_point_;
};

} // namespace opscope
